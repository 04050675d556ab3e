/* With SA_RESETHAND a handler runs once, and the second signal kills. */
#include "check.h"

static volatile int runs;

static void once(int number, siginfo_t *info, void *context) {
  struct sigaction now;
  sigaction(number, NULL, &now);
  CHECK(now.sa_handler == SIG_DFL);
  runs++;
}

int main(void) {
  handle(SIGUSR1, once, SA_RESETHAND);
  raise(SIGUSR1);
  EQUAL(runs, 1);
  pid_t child = fork();
  if (child == 0)
    _exit(raise(SIGUSR1));
  EQUAL(ending(child), -SIGUSR1);
  return ok();
}
