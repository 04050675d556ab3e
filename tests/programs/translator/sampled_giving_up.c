/* Ends translation from a handler on the alternate stack, while signals for that stack wait, and then
 * works on. The handler's frame must survive that. */
#include "spin.h"
#include <asm/prctl.h>

OPAQUE static void spin(void) { FOR_SECONDS(0.2) EQUAL(fibonacci(20), 6765); }
OPAQUE static void translated(void) { spin(); __asm__ volatile(""); }
OPAQUE static void native(void) { spin(); __asm__ volatile(""); }

static void give_up(int number, siginfo_t *info, void *context) {
  volatile long frame[1000];
  for (int i = 0; i < COUNT(frame); i++)
    frame[i] = i;
  EQUAL(syscall(SYS_arch_prctl, ARCH_SET_GS, frame), 0);
  for (int i = 0; i < COUNT(frame); i++)
    EQUAL(frame[i], i);
}

static volatile int done;
static void ignore(int number, siginfo_t *info, void *context) {}
static void *busy(void *unused) {
  mask(SIG_BLOCK, SIGALRM);
  while (!done)
    EQUAL(fibonacci(15), 610);
  return NULL;
}

int main(void) {
  tick();
  translated();
  pthread_t other = start(busy, 0);
  use_alternate_stack();
  handle(SIGALRM, ignore, SA_ONSTACK | SA_RESTART);
  handle(SIGUSR1, give_up, SA_ONSTACK);
  storm(100);
  raise(SIGUSR1);
  storm(0);
  done = 1;
  join(other);
  native();
  return ok();
}
