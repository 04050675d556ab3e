/* A timer's handler jumps out of whatever runs: mostly a hook, and at first one that is still
 * learning a new path. */
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf landing;
static volatile int timeouts;

NOINLINE static void leaf(void) { __asm__ volatile(""); }
NOINLINE static void step(void) { leaf(); }
NOINLINE static void after(void) { timeouts++; }

NOINLINE static void endless(void) {
  for (;;)
    step();
}

static void time_out(int signal) { siglongjmp(landing, 1); }

int main(void) {
  signal(SIGALRM, time_out);
  while (timeouts < 1000) {
    if (!sigsetjmp(landing, 1)) {
      setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 10 + timeouts % 100}}, NULL);
      endless();
    }
    after();
  }
}
