/* Handlers interrupt handlers, and signals that are unblocked together all arrive. */
#include "check.h"

static volatile int depth, length;
static char order[8];

static void descend(int number, siginfo_t *info, void *context) {
  int mine = ++depth;
  if (mine < 50)
    raise(number);
  EQUAL(depth, 50);
  tick();
}

static void note(int number, siginfo_t *info, void *context) {
  order[length++] = 'a' + number - SIGRTMIN;
}

int main(void) {
  handle(SIGUSR1, descend, SA_NODEFER);
  raise(SIGUSR1);

  sigset_t three;
  sigemptyset(&three);
  for (int i = 0; i < 3; i++) {
    handle(SIGRTMIN + i, note, 0);
    sigaddset(&three, SIGRTMIN + i);
    mask(SIG_BLOCK, SIGRTMIN + i);
    raise(SIGRTMIN + i);
  }
  /* The kernel stacks up all three frames before the first handler runs. */
  sigprocmask(SIG_UNBLOCK, &three, NULL);
  CHECK(strcmp(order, "cba") == 0);
  return ok();
}
