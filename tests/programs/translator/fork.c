/* Children and grandchildren run old and new code, and keep their parent's handlers. */
#include "check.h"

static volatile int handled;

static void note(int number, siginfo_t *info, void *context) { handled++; }

static void *in_thread(void *unused) {
  tick();
  return NULL;
}

static int family(int depth) {
  for (int i = 0; i < 100; i++)
    tick();
  if (depth == 0) {
    raise(SIGUSR1);
    join(start(in_thread, 0));
    return handled;
  }
  pid_t children[2];
  for (int i = 0; i < 2; i++)
    if ((children[i] = fork()) == 0)
      exit(family(depth - 1));
  tick();
  return ending(children[0]) + ending(children[1]);
}

int main(void) {
  handle(SIGUSR1, note, 0);
  EQUAL(family(3), 8);
  EQUAL(handled, 0);
  return ok();
}
