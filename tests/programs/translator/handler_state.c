/* A handler starts with clean floating-point state and leaves that of the program as it was. */
#include "registers.h"
#include <xmmintrin.h>

enum { DEFAULT = 0x1f80, ROUND_UP = 0x5f80 };

static void spoil(int number, siginfo_t *info, void *context) {
  EQUAL(__builtin_ia32_readeflags_u64() & DIRECTION, 0);
  CHECK(REGISTER(context, EFL) & DIRECTION);
  EQUAL(((long)__builtin_frame_address(0)) % 16, 0);
  EQUAL(_mm_getcsr(), DEFAULT);
  EQUAL(((ucontext_t *)context)->uc_mcontext.fpregs->mxcsr, ROUND_UP);
  __asm__ volatile("fninit; pcmpeqb %%xmm5, %%xmm5" ::: "xmm5");
}

int main(void) {
  handle(SIGTRAP, spoil, 0);
  long double extended = 1.25;
  register double vector __asm__("xmm5") = 2.5;
  _mm_setcsr(ROUND_UP);
  __asm__ volatile("std; int3; cld" : "+t"(extended), "+x"(vector));
  CHECK(extended == 1.25 && vector == 2.5);
  EQUAL(_mm_getcsr(), ROUND_UP);
  return ok();
}
