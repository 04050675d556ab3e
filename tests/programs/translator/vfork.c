/* A child borrows its parent's memory and stack, but has handlers and a mask of its own. */
#include "check.h"

static volatile long written, handled;

static void note(int number, siginfo_t *info, void *context) { handled++; }

int main(void) {
  handle(SIGUSR1, note, 0);
  for (volatile int i = 1; i <= 10; i++) {
    pid_t child = vfork();
    if (child == 0) {
      written = fibonacci(i);
      tick();
      signal(SIGUSR1, SIG_DFL);
      mask(SIG_BLOCK, SIGUSR2);
      if (i % 2)
        execl("/bin/sh", "sh", "-c", "exit 4", NULL);
      _exit(5);
    }
    EQUAL(written, fibonacci(i));
    EQUAL(ending(child), i % 2 ? 4 : 5);
    raise(SIGUSR1);
    EQUAL(handled, i);
    CHECK(!is_blocked(SIGUSR2));
  }
  return ok();
}
