/* Sets the GS base while timer signals rain on threads that call, start threads and map code. */
#include "check.h"
#include <asm/prctl.h>

static volatile int done, signals;

static void note(int number, siginfo_t *info, void *context) {
  __atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
  EQUAL(fibonacci(5), 5);
}

static void *brief(void *unused) { return (void *)fibonacci(10); }

static void *busy(void *with_system_calls) {
  for (int i = 0; !done; i++) {
    EQUAL(fibonacci(12), 144);
    if (with_system_calls) {
      CHECK(!is_blocked(SIGALRM));
      EQUAL(join(start(brief, 0)), 55);
      char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
      write_function(code, i);
      EQUAL(call(code), i);
      munmap(code - PAGE, 3 * PAGE);
    }
  }
  CHECK(!is_blocked(SIGALRM) && !is_blocked(SIGTERM));
  return NULL;
}

int main(void) {
  tick();
  handle(SIGALRM, note, SA_RESTART);
  pthread_t threads[] = {start(busy, 0), start(busy, 1), start(busy, 0)};
  mask(SIG_BLOCK, SIGALRM);
  storm(100);
  while (signals < 100)
    usleep(100);
  EQUAL(syscall(SYS_arch_prctl, ARCH_SET_GS, guarded(PAGE, PROT_NONE)), 0);
  for (int before = signals; signals < before + 100;)
    usleep(100);
  done = 1;
  for (int i = 0; i < COUNT(threads); i++)
    join(threads[i]);
  return ok();
}
