/* Calls a small function as often as the argument says, and prints the nanoseconds per call. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Long enough for uftrace to patch. */
__attribute__((noipa)) unsigned long step(unsigned long state) {
  return state * 6364136223846793005 + 1442695040888963407;
}

__attribute__((always_inline)) static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

int main(int count, char **arguments) {
  long calls = atol(arguments[1]);
  unsigned long state = 0;
  double start = now();
  for (long call = 0; call < calls; call++)
    state = step(state);
  printf("result %f\n", (now() - start) / calls);
}
