/* The stack grows as far as its limit allows, after code that lies in or beside it has run. */
#include "check.h"
#include <sys/resource.h>
#include <time.h>

enum { MEBIBYTE = 1 << 20, DEPTH = 100 };

OPAQUE static int descend(int depth) {
  volatile char frame[MEBIBYTE];
  for (int at = MEBIBYTE - 1; at >= 0; at -= PAGE)
    frame[at] = 1;
  return depth ? descend(depth - 1) + frame[MEBIBYTE - 1] : 0;
}

int main(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  limit.rlim_cur = (DEPTH + 10) * MEBIBYTE;
  CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);

  /* As for a Fortran internal procedure that is passed as an argument. */
  char trampoline[16];
  write_function(trampoline, 7);
  EQUAL(call(trampoline), 7);
  /* Many kernels put this function's code just above the stack. */
  struct timespec now;
  CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);

  EQUAL(descend(DEPTH), DEPTH);
  return ok();
}
