/* Prints the seconds that it measures within `inner`, within `outer` alone, and around `outer`. */
#include "check.h"

static double in_inner, in_outer;

NOINLINE static void inner(void) { in_inner += spin(0.01); }

NOINLINE static void outer(void) {
  in_outer += spin(0.02);
  for (int call = 0; call < 4; call++)
    inner();
}

int main(void) {
  double start = now();
  outer();
  double around = now() - start;
  printf("%.9f %.9f %.9f\n", in_inner, in_outer, around);
}
