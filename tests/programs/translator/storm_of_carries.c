/* A long addition keeps its carry across calls, returns and jumps, and its sum in the red zone
 * and a vector register, while handlers overwrite the flags and the vector registers. */
#include "check.h"

enum { LIMBS = 500 };
static volatile int signals;

/* Returns the wrapped sum of the limbs of a + b, twice over. */
unsigned long add(const unsigned long *a, const unsigned long *b, long limbs);
__asm__(".text; add: mov %rdx, %rcx; pxor %xmm1, %xmm1; movq $0, -64(%rsp)\n"
        "  lea 3f(%rip), %r8; clc\n"
        "1: call 4f; jmp *%r8\n"
        "3: movq %rax, %xmm0; paddq %xmm0, %xmm1\n"
        "  mov -64(%rsp), %rdx; lea (%rdx, %rax), %rdx; mov %rdx, -64(%rsp)\n"
        "  lea 8(%rdi), %rdi; lea 8(%rsi), %rsi; dec %rcx; jnz 1b\n"
        "  movq %xmm1, %rax; add -64(%rsp), %rax; ret\n"
        "4: mov (%rdi), %rax; adc (%rsi), %rax; ret\n");

static void spoil(int number, siginfo_t *info, void *context) {
  signals++;
  __asm__ volatile("pcmpeqb %%xmm0, %%xmm0; pcmpeqb %%xmm1, %%xmm1; stc" ::: "xmm0", "xmm1");
}

int main(void) {
  static unsigned long a[LIMBS], b[LIMBS];
  unsigned long expected = 0, seed = 1;
  unsigned __int128 sum = 0;
  for (int i = 0; i < LIMBS; i++) {
    a[i] = seed = seed * 6364136223846793005 + 1;
    b[i] = seed = seed * 6364136223846793005 + 1;
    sum = (sum >> 64) + a[i] + b[i];
    expected += 2 * (unsigned long)sum;
  }
  handle(SIGALRM, spoil, 0);
  storm(100);
  while (signals < 3000)
    EQUAL(add(a, b, LIMBS), expected);
  storm(0);
  return ok();
}
