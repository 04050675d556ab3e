/* Two threads run short loops with and without accesses to memory, each kind for 0.15 s of CPU
 * time. Every FLOP of the loops is counted in "ticks", so any that a burst gains or loses shows. */
#include "check.h"
#include <time.h>

#define LOOP(operand)                                                                              \
  __asm__ volatile("xorps %%xmm0, %%xmm0; 1: addsd " operand ", %%xmm0; dec %0; jnz 1b"            \
                   : "+r"(rounds)                                                                  \
                   : "r"(&zero)                                                                    \
                   : "xmm0", "cc")

static const double zero;

OPAQUE void with_loads(long rounds) { LOOP("(%1)"); }
OPAQUE void without_loads(long rounds) { LOOP("%%xmm0"); }

static long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *body(void *unused) {
  long flops = 0;
  for (long end = milliseconds() + 150; milliseconds() < end;)
    for (long call = 0; call < 20000; flops += 1 + call++ % 37)
      with_loads(1 + call % 37);
  for (long end = milliseconds() + 150; milliseconds() < end; flops += 5000003)
    without_loads(5000003);
  __atomic_fetch_add(ticks, flops, __ATOMIC_RELAXED);
  return unused;
}

int main(void) {
  pthread_t other = start(body, 0);
  body(NULL);
  join(other);
  return ok();
}
