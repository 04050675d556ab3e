/* Sets the GS base, by the way that the argument names, and reads through it. Other threads, one
 * busy and one blocked, go on; so do handlers that were installed before. */
#include "check.h"
#include <asm/prctl.h>
#include <sys/auxv.h>

static volatile int done, handled, blocked_id;
static int ends[2];

static void note(int number, siginfo_t *info, void *context) { handled++; }

static long gs_base(void) {
  long base = -1;
  syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
  return base;
}

static void *busy(void *unused) {
  while (!done)
    EQUAL(fibonacci(15), 610);
  return (void *)gs_base();
}

static void *blocked(void *unused) {
  char byte;
  blocked_id = gettid();
  EQUAL(read(ends[0], &byte, 1), 1);
  raise(SIGUSR1);
  return (void *)gs_base();
}

static void use_gs(const char *way) {
  static long block[512] = {11, 22};
  long value;
  enum { HAS_FSGSBASE = 2 };
  if (strcmp(way, "instruction") == 0 && getauxval(AT_HWCAP2) & HAS_FSGSBASE)
    __asm__ volatile("wrgsbase %0" ::"r"(block) : "memory");
  else
    EQUAL(syscall(SYS_arch_prctl, ARCH_SET_GS, block), 0);
  __asm__ volatile("mov %%gs:8, %0" : "=r"(value));
  EQUAL(value, 22);
  raise(SIGUSR1);
  EQUAL(gs_base(), block);
  for (int i = 2; i < COUNT(block); i++)
    EQUAL(block[i], 0);
}

static void from_handler(int number, siginfo_t *info, void *context) { use_gs("call"); }

int main(int count, char **words) {
  const char *way = count > 1 ? words[1] : "call";
  tick();
  handle(SIGUSR1, note, 0);
  if (strcmp(way, "threads") == 0) {
    CHECK(pipe(ends) == 0);
    pthread_t first = start(busy, 0), second = start(blocked, 0);
    while (!blocked_id)
      usleep(1000);
    await_system_call(blocked_id, SYS_read);
    use_gs(way);
    done = 1;
    EQUAL(write(ends[1], "x", 1), 1);
    EQUAL(join(first), 0);
    EQUAL(join(second), 0);
    EQUAL(join(start(busy, 0)), gs_base());
    handled--;
  } else if (strcmp(way, "handler") == 0) {
    handle(SIGUSR2, from_handler, 0);
    raise(SIGUSR2);
  } else {
    use_gs(way);
  }
  EQUAL(handled, 1);
  struct sigaction now;
  sigaction(SIGUSR1, NULL, &now);
  EQUAL(now.sa_sigaction, note);
  return ok();
}
