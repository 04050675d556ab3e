/* Timer signals go to an alternate stack, since the program's own has no room for their frames. */
#include "check.h"

static volatile int signals;

static void note(int number, siginfo_t *info, void *context) { signals++; }

static void cramped(void) {
  while (signals < 500)
    fibonacci(5);
}

int main(void) {
  static ucontext_t outside, inside;
  use_alternate_stack();
  handle(SIGTRAP, note, 0);
  handle(SIGALRM, note, SA_ONSTACK);
  getcontext(&inside);
  inside.uc_stack = (stack_t){guarded(PAGE, PROT_READ | PROT_WRITE), 0, 400};
  inside.uc_link = &outside;
  makecontext(&inside, cramped, 0);
  storm(100);
  swapcontext(&outside, &inside);
  storm(0);
  return ok();
}
