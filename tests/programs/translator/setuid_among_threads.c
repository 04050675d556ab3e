/* The C library has each thread repeat `setuid`, by a signal of its own. */
#include "check.h"

static volatile int done;

static void *busy(void *unused) {
  while (!done)
    EQUAL(fibonacci(15), 610);
  return NULL;
}

int main(void) {
  pthread_t other = start(busy, 0);
  for (int i = 0; i < 100; i++)
    EQUAL(setuid(getuid()), 0);
  done = 1;
  join(other);
  return ok();
}
