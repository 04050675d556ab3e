/* Code runs although its key forbids reading it, as WebAssembly's does in V8. */
#include "check.h"

int main(void) {
  int key = pkey_alloc(0, 0);
  CHECK(key > 0);
  for (int writable = 0; writable <= PROT_WRITE; writable += PROT_WRITE) {
    char *code = guarded(PAGE, PROT_READ | PROT_WRITE);
    /* mov %edx, %eax; ret */
    memcpy(code, "\x89\xd0\xc3", 3);
    write_function(code + 8, 0);
    EQUAL(pkey_mprotect(code, PAGE, PROT_READ | PROT_EXEC | writable, key), 0);
    for (int i = 0; i < 3; i++) {
      pkey_set(key, 0);
      if (writable)
        write_function(code + 8, i);
      pkey_set(key, PKEY_DISABLE_ACCESS);
      EQUAL(((int (*)(int, int, int))code)(1, 2, 3), 3);
      EQUAL(call(code + 8), writable ? i : 0);
      EQUAL(pkey_get(key), PKEY_DISABLE_ACCESS);
    }
  }
  return ok();
}
