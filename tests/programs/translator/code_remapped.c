/* Other code comes to an address by `mmap` over it, by `mremap`, and after `munmap`. */
#include "check.h"

static char *holding(char *page, int value) {
  write_function(page, value);
  EQUAL(mprotect(page, PAGE, PROT_READ | PROT_EXEC), 0);
  return page;
}

int main(void) {
  int writable = PROT_READ | PROT_WRITE, fixed = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  char *code = guarded(PAGE, writable);
  for (int i = 0; i < 100; i += 4) {
    EQUAL(call(holding(mmap(code, PAGE, writable, fixed, -1, 0), i)), i);

    char *other = holding(guarded(PAGE, writable), i + 1);
    EQUAL(call(other), i + 1);
    EQUAL(mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code), code);
    EQUAL(call(code), i + 1);

    char bytes[6];
    int file = memfd_create("code", 0);
    write_function(bytes, i + 2);
    EQUAL(write(file, bytes, sizeof bytes), sizeof bytes);
    EQUAL(call(mmap(code, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0)), i + 2);
    close(file);

    munmap(code, PAGE);
    EQUAL(call(holding(mmap(code, PAGE, writable, fixed, -1, 0), i + 3)), i + 3);
  }
  return ok();
}
