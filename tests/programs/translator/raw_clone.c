/* Children that the C library knows nothing of: they share their parent's thread-local storage. */
#include "check.h"
#include <sched.h>

enum { STACK = 16 * PAGE };
static volatile long result;

static int body(void *unused) {
  for (int i = 0; i < 10000; i++)
    tick();
  result = fibonacci(20);
  return 7;
}

static char *new_stack(void) { return guarded(STACK, PROT_READ | PROT_WRITE) + STACK; }

int main(void) {
  int thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
  static volatile pid_t alive = 1;
  CHECK(clone(body, new_stack(), thread | CLONE_CHILD_CLEARTID, NULL, NULL, NULL, &alive) > 0);
  while (alive)
    tick();
  EQUAL(result, 6765);

  result = 0;
  EQUAL(ending(clone(body, new_stack(), CLONE_VM | SIGCHLD, NULL)), 7);
  EQUAL(result, 6765);

  /* A thread must share its signal handlers. */
  EQUAL(clone(body, new_stack(), CLONE_VM | CLONE_THREAD, NULL), -1);
  EQUAL(errno, EINVAL);
  return ok();
}
