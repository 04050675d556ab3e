/* Parent and child both return from the handler that forked. */
#include "check.h"

static volatile pid_t child = -1;

static void split(int number, siginfo_t *info, void *context) { child = fork(); }

int main(void) {
  handle(SIGALRM, split, 0);
  ualarm(2000, 0);
  while (child < 0)
    EQUAL(fibonacci(15), 610);
  tick();
  if (child == 0)
    return 3;
  EQUAL(ending(child), 3);
  return ok();
}
