/* Calls `early` at once, `middle` after 1 second and `late` after 2. */
#include "check.h"
#include <unistd.h>

NOINLINE static void early(void) { __asm__ volatile(""); }
NOINLINE static void middle(void) { __asm__ volatile(""); }
NOINLINE static void late(void) { __asm__ volatile(""); }

int main(void) {
  early();
  sleep(1);
  middle();
  sleep(1);
  late();
  puts("ok");
}
