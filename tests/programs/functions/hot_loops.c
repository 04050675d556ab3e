/* Tiny loops, entered a known number of times while timer signals whose handler has a loop too
 * rain on them. */
#include "../translator/check.h"

static volatile int three = 3, sink, signals;

OPAQUE void handling(int number, siginfo_t *info, void *context) {
  for (int k = 0; k < three; k++) // loop: handling
    sink = k;
  signals++;
}

OPAQUE long entering(long times) {
  long sum = 0;
  for (long j = 0; j < times; j++)  // loop: outer
    for (int k = 0; k < three; k++) // loop: tiny
      sum += k;
  return sum;
}

int main(void) {
  handle(SIGALRM, handling, 0);
  storm(200);
  EQUAL(entering(1000000), 3000000);
  mask(SIG_BLOCK, SIGALRM);
  printf("%d\n", signals);
  return 0;
}
