/* Spends a known CPU time on the line that says BURN, however busy the machine is. */
#include <time.h>

static __attribute__((noinline, no_instrument_function)) double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

#define FOR_SECONDS(seconds) for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)
#define BURN(seconds) FOR_SECONDS(seconds) for (int i = 0; i < 1000000; i++) __asm__ volatile("")
