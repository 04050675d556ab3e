/* Enters a loop as often as the first argument says, for the rounds that the second says, and prints the
 * nanoseconds per entry. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noipa)) unsigned long nest(long entries, long rounds) {
  unsigned long state = 0;
  for (long entry = 0; entry < entries; entry++)
    for (long round = 0; round < rounds; round++)
      state = state * 6364136223846793005 + entry;
  return state;
}

int main(int count, char **arguments) {
  struct timespec start, end;
  long entries = atol(arguments[1]);
  clock_gettime(CLOCK_MONOTONIC, &start);
  nest(entries, atol(arguments[2]));
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("result %f\n", (1e9 * (end.tv_sec - start.tv_sec) + end.tv_nsec - start.tv_nsec) / entries);
}
