/* Does little but call and return, and prints its CPU seconds. */
#include <stdio.h>
#include <time.h>

__attribute__((noipa)) double scaled(double x) { return 0.5 * x; }

int main(void) {
  double (*volatile function)(double) = scaled, sum = 0;
  for (long i = 0; i < 200000000; i++)
    sum += function(i);
  printf("sum %f\ncpu %f\n", sum, (double)clock() / CLOCKS_PER_SEC);
}
