/* Every shape of frame that an optimiser gives an instrumented function. */
#include "check.h"
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>

static volatile int sink, three = 3;

/* Its exit hook is reached by a jump, after its frame is gone. */
NOINLINE static void leaf(void) { sink++; }

/* Their hooks are called from the frame of whoever they are inlined into. */
static inline __attribute__((always_inline)) void inner(void) { leaf(); }
static inline __attribute__((always_inline)) void outer(void) {
  inner();
  inner();
  leaf();
}

/* The stack pointer is lower at the exit than at the entry. */
NOINLINE static int grows(int bytes) {
  leaf();
  char *volatile block = alloca(bytes);
  memset(block, 1, bytes);
  outer();
  return block[bytes - 1];
}

NOINLINE static void grows_and_shrinks(void) {
  for (int round = three; round > 0; round--) {
    volatile char block[round * 1000];
    block[0] = 1;
    inner();
    sink += block[0];
  }
}

NOINLINE static void aligned(void) {
  volatile char block[256] __attribute__((aligned(256))) = {1};
  leaf();
  sink += block[0];
}

NOINLINE static double sum(int count, ...) {
  va_list values;
  double total = 0;
  va_start(values, count);
  while (count--)
    total += va_arg(values, double);
  va_end(values);
  return total;
}

/* The optimiser inlines it into itself. */
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

/* The C library's frames lie between it and its caller. */
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
NOINLINE static void sort(void) {
  int pair[] = {2, 1};
  qsort(pair, 2, sizeof *pair, compare);
  REQUIRE(pair[0] == 1);
}

__attribute__((constructor)) static void before_main(void) { leaf(); }
static void after_main(void) { leaf(); }

int main(void) {
  errno = EDOM;
  outer();
  REQUIRE(errno == EDOM);
  for (int round = 1; round <= three; round++)
    REQUIRE(grows(round * 5000) == 1);
  grows_and_shrinks();
  aligned();
  REQUIRE(sum(9, 1., 2., 3., 4., 5., 6., 7., 8., 9.) == 45);
  REQUIRE(fibonacci(three + 1) == 3);
  sort();
  atexit(after_main);
  puts("ok");
}
