/* What the programs of this folder share. Each ends with "ok" if its own results are right. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function))

/* Not atoi, which the C library's header defines inline, so that it would be instrumented. */
#define NUMBER(text) ((int)strtol(text, NULL, 10))

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: not true: %s\n", __LINE__, #condition), _Exit(99)))

UNSEEN static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Gives the seconds that it took, which are at least those asked for. */
UNSEEN static inline double spin(double seconds) {
  double start = now(), end;
  while ((end = now()) < start + seconds) {
  }
  return end - start;
}
