/* Thousands of handlers never return: they leave by `siglongjmp`. */
#include "check.h"

static sigjmp_buf back;
static volatile int jumps;

static void leave(int number, siginfo_t *info, void *context) {
  jumps++;
  siglongjmp(back, 1);
}

int main(void) {
  use_alternate_stack();
  handle(SIGBUS, leave, SA_ONSTACK);
  volatile char *past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  sigsetjmp(back, 1);
  tick();
  if (jumps < 5000)
    CHECK(*past_end && 0);

  handle(SIGALRM, leave, 0);
  if (!sigsetjmp(back, 1))
    storm(100);
  while (jumps < 6000)
    EQUAL(fibonacci(15), 610);
  storm(0);
  CHECK(!is_blocked(SIGALRM) && !is_blocked(SIGBUS));
  return ok();
}
