/* A timer's instrumented handler interrupts the hooks themselves. Prints the calls of `work`. */
#include "check.h"
#include <signal.h>
#include <sys/time.h>

static volatile int ticks;

NOINLINE static void count(void) { ticks++; }
static void tick(int signal) { count(); }
NOINLINE static void work(void) { __asm__ volatile(""); }

int main(void) {
  long calls = 0;
  signal(SIGALRM, tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (; ticks < 500; calls++)
    work();
  signal(SIGALRM, SIG_IGN);
  printf("%ld\n", calls);
}
