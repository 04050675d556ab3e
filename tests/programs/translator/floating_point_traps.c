/* Unmasked exceptions of SSE and the x87 trap where they do alone, and nothing else does. */
#include "check.h"
#include <fenv.h>

static sigjmp_buf back;
static volatile long pc, code;
extern char divides[], waits[];

static void note(int number, siginfo_t *info, void *context) {
  EQUAL(info->si_addr, REGISTER(context, RIP));
  pc = REGISTER(context, RIP);
  code = info->si_code;
  siglongjmp(back, 1);
}

int main(void) {
  handle(SIGFPE, note, 0);
  feenableexcept(FE_ALL_EXCEPT);
  EQUAL(fibonacci(10), 55);
  EQUAL(fetestexcept(FE_ALL_EXCEPT), 0);
  if (!sigsetjmp(back, 1))
    __asm__ volatile("divides: divsd %1, %0" ::"x"(1.0), "x"(0.0));
  EQUAL(pc, divides);
  EQUAL(code, FPE_FLTDIV);

  /* The x87 reports at its next instruction, here behind a branch to new code. */
  feenableexcept(FE_ALL_EXCEPT);
  if (!sigsetjmp(back, 1))
    __asm__ volatile("fld1; fchs; fsqrt; jmp waits; hlt; waits: fwait");
  EQUAL(pc, waits);
  EQUAL(code, FPE_FLTINV);
  return ok();
}
