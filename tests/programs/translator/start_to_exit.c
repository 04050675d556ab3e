/* Work is done before `main` and after it, here and in a library (plugin.c). */
#include "check.h"

int alpha(void);

__attribute__((constructor)) static void before(void) { tick(); }

__attribute__((destructor)) static void after(void) {
  EQUAL(*ticks, 2);
  ok();
}

int main(void) {
  atexit(tick);
  return alpha() - 1;
}
