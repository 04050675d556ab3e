/* 300 threads leave by `pthread_exit` from a nested call, and the last one ends the process. */
#include "check.h"

OPAQUE static void leave(void *result) { pthread_exit(result); }

static void *body(void *number) {
  tick();
  leave(number);
  return NULL;
}

static void *quit(void *unused) { exit(ok()); }

int main(void) {
  for (int i = 0; i < 300; i++)
    EQUAL(join(start(body, i)), i);
  start(quit, 0);
  for (;;)
    pause();
}
