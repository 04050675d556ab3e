/* Processes made by the system calls themselves, so that no `pthread_atfork` handler runs. */
#include "check.h"
#include <sched.h>

static int body(void *unused) {
  for (int i = 0; i < 1000; i++)
    tick();
  return fibonacci(10);
}

int main(void) {
  pid_t child = syscall(SYS_fork);
  if (child == 0)
    _exit(body(NULL));
  EQUAL(ending(child), 55);
  char *stack = guarded(16 * PAGE, PROT_READ | PROT_WRITE) + 16 * PAGE;
  EQUAL(ending(clone(body, stack, SIGCHLD, NULL)), 55);
  EQUAL(body(NULL), 55);
  return ok();
}
