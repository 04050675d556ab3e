/* Code that is not writable changes through another mapping of its file, and through `pwrite`. */
#include "check.h"

int main(void) {
  int file = memfd_create("code", 0);
  EQUAL(ftruncate(file, PAGE), 0);
  char *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  char *data = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (int i = 0; i < 200; i++) {
    write_function(data, i);
    EQUAL(call(code), i);
    EQUAL(pwrite(file, &(int){-i}, 4, 1), 4);
    EQUAL(call(code), -i);
  }
  return ok();
}
