/* Reads the clock for a second, and prints the part of it that short interruptions took: ticks and
 * samples. Longer gaps are other processes' or guests' turns, and are left out. */
#include <stdio.h>
#include <time.h>

enum { SHORTEST_NS = 500, LONGEST_NS = 200000, RUN_NS = 1000000000 };

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(void) {
  long lost = 0, ran = 0;
  for (long last = now_ns(); ran < RUN_NS;) {
    long gap = now_ns() - last;
    last += gap;
    if (gap > LONGEST_NS) continue;
    ran += gap;
    if (gap >= SHORTEST_NS) lost += gap;
  }
  printf("result %f\n", (double)lost / ran);
}
