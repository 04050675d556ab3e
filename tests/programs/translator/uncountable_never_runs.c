/* An AMX instruction, whose work cannot be counted, lies behind a branch that always skips it. */
#include "check.h"

int main(void) {
  tick();
  /* tdpbf16ps %tmm2, %tmm1, %tmm0 */
  __asm__ volatile("xor %%eax, %%eax; jz 1f; .byte 0xc4, 0xe2, 0x6a, 0x5c, 0xc1; 1:" ::: "rax");
  return ok();
}
