/* Timer signals never touch an alternate stack that only a crash would use. */
#include "check.h"

static volatile int signals;

static void note(int number, siginfo_t *info, void *context) { signals++; }

int main(void) {
  stack_t stack = use_alternate_stack();
  mprotect(stack.ss_sp, stack.ss_size, PROT_NONE);
  handle(SIGSEGV, note, SA_ONSTACK);
  handle(SIGALRM, note, 0);
  storm(100);
  while (signals < 500)
    EQUAL(fibonacci(15), 610);
  storm(0);
  return ok();
}
