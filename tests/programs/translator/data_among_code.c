/* Bytes that are no instruction follow a call and a branch, but never run. */
#include "check.h"

const unsigned char *after_call(void);
int after_branch(void);
__asm__(".text; after_call: call 1f; .byte 0xd5, 0x06, 0x07; 1: pop %rax; ret\n"
        "after_branch: xor %eax, %eax; jz 1f; .byte 0x06, 0x07; 1: jz 2f; mov %gs:0, %eax; 2: ret\n");

int main(void) {
  EQUAL(after_call()[1], 6);
  EQUAL(after_branch(), 0);
  return ok();
}
