/* Code changes with no system call: between calls, behind a direct jump, and just ahead of itself. */
#include "check.h"

int main(void) {
  char *code = guarded(2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC), *far = code + PAGE;
  for (int i = 0; i < 1000; i++) {
    write_function(code, i);
    EQUAL(call(code), i);
    EQUAL(call(code), i);
  }

  code[0] = 0xe9;
  memcpy(code + 1, &(int){PAGE - 5}, 4);
  for (int i = 0; i < 100; i++) {
    write_function(far, i);
    EQUAL(call(code), i);
  }

  /* incb 3(%rip); jmp .+2; mov $0, %eax; ret. The first changes the operand of the third. */
  memcpy(code, "\xfe\x05\x03\0\0\0\xeb\0\xb8\0\0\0\0\xc3", 14);
  for (int i = 1; i < 100; i++)
    EQUAL(call(code), i);
  return ok();
}
