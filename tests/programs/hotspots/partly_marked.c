/* Known CPU times within an instrumented function and outside all of them. */
#include "burn.h"

__attribute__((noinline)) void marked(void) {
  BURN(0.20);
}

__attribute__((no_instrument_function)) int main(void) {
  marked();
  BURN(0.15);
}
