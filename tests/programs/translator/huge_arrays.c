/* Static data ends far from the code, and the heap can still grow behind it. Few pages are used. */
#include "check.h"

#ifndef MEBIBYTES
#define MEBIBYTES 2000
#endif
#define SIZE ((long)MEBIBYTES << 20)

static volatile char huge[SIZE];
static volatile long counter;
static volatile double sum;
static long (*volatile function)(int) = fibonacci;

int main(void) {
  for (int i = 1; i <= 100; i++) {
    huge[0]++;
    huge[SIZE / 2] += 1;
    huge[SIZE - 1] = huge[0];
    counter += function(3);
    sum += 0.5;
    tick();
  }
  CHECK(huge[SIZE / 2] == 100 && huge[SIZE - 1] == 100 && counter == 200 && sum == 50);
  for (int i = 0; i < 16; i++)
    CHECK(sbrk(64 << 20) != (void *)-1);
  return ok();
}
