/* Keeps the translator busy with new code, which costs next to nothing natively. Then keeps the
 * kernel busy with a call that the translator makes on the program's behalf. */
#include "spin.h"

OPAQUE static void generate(void) {
  unsigned char *code = (unsigned char *)guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
  int value = 0;
  FOR_SECONDS(0.3) for (int i = 0; i < 20; i++) {
    memset(code, 0x90, 100);
    write_function(code + 100, ++value);
    EQUAL(call(code), value);
  }
}

OPAQUE static void populate(void) {
  enum { SIZE = 4 << 20, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE };
  char *place = guarded(SIZE, PROT_NONE);
  FOR_SECONDS(0.3) EQUAL(mmap(place, SIZE, PROT_READ | PROT_WRITE, FLAGS, -1, 0), place);
}

int main(void) {
  generate();
  populate();
  return ok();
}
