/* One malloc, always with the same stack pointer, below different callers. */
#include <alloca.h>
#include <stdlib.h>

#define CASE __attribute__((noipa)) static void
static void *volatile block;
static char *target;

CASE allocates(void) { free(block = malloc(8)); }

/* It leaves the words of earlier, deeper frames as they were. */
CASE stretches(void) {
  block = alloca((char *)__builtin_frame_address(0) - target);
  allocates();
}

CASE left(int again) {
  if (again) left(0); else stretches();
}
CASE right(void) { stretches(); }

int main(void) {
  target = (char *)__builtin_frame_address(0) - 4096;
  for (int round = 0; round < 10; round++) left(1), left(0), left(0), right();
  return 0;
}
