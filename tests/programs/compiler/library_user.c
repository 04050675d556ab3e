/* Without PIE, taking the address of a library's function makes a stub here stand for it. */
#include "check.h"

int entry(int value);

int main(void) {
  int (*volatile pointer)(int) = entry;
  REQUIRE(pointer(entry(0)) == 2);
  puts("ok");
}
