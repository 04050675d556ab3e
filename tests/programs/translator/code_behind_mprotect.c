/* Code is never writable and executable at once. The program's own text is patched too. */
#include "check.h"

int patched(void), calls_patched(void);
__asm__(".text; calls_patched: call patched; ret\n"
        ".balign 4096; patched: mov $-1, %eax; ret; .balign 4096\n");

static void replace(void *page, int value, int protection) {
  EQUAL(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
  write_function(page, value);
  EQUAL(mprotect(page, PAGE, protection), 0);
}

int main(void) {
  char *code = guarded(PAGE, PROT_NONE);
  EQUAL(calls_patched(), -1);
  for (int i = 0; i < 200; i++) {
    replace(code, i, PROT_READ | PROT_EXEC);
    EQUAL(call(code), i);
    replace(patched, i, PROT_READ | PROT_EXEC);
    EQUAL(calls_patched(), i);
    tick();
  }
  /* With protection keys, such a page cannot be read. */
  replace(code, 1234, PROT_EXEC);
  EQUAL(call(code), 1234);
  return ok();
}
