/* An instruction changes the very next one, with no branch between them. */
#include "check.h"

int main(void) {
  char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
  /* incb 1(%rip); mov $0, %eax; ret */
  memcpy(code, "\xfe\x05\x01\0\0\0\xb8\0\0\0\0\xc3", 12);
  for (int i = 1; i < 100; i++)
    EQUAL(call(code), i);
  return ok();
}
