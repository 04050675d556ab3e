/* Endless recursion is caught on an alternate stack, in the first thread and in another. */
#include "check.h"

static __thread sigjmp_buf back;
static __thread stack_t alternate;
static volatile int forever = 1;

OPAQUE static long recurse(long depth) { return forever ? recurse(depth + 1) ^ depth : 0; }

static void caught(int number, siginfo_t *info, void *context) {
  stack_t now;
  sigaltstack(NULL, &now);
  EQUAL(now.ss_flags, SS_ONSTACK);
  CHECK((size_t)((char *)&now - (char *)alternate.ss_sp) < alternate.ss_size);
  CHECK((size_t)(REGISTER(context, RIP) - (long)recurse) < 64);
  CHECK(labs((long)info->si_addr - REGISTER(context, RSP)) <= 16);
  tick();
  siglongjmp(back, 1);
}

static void *overflow(void *unused) {
  alternate = use_alternate_stack();
  for (volatile int i = 0; i < 3; i++)
    if (!sigsetjmp(back, 1))
      CHECK(recurse(0) && 0);
  return NULL;
}

int main(void) {
  handle(SIGSEGV, caught, SA_ONSTACK);
  overflow(NULL);
  join(start(overflow, 0));
  return ok();
}
