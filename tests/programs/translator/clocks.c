/* Calls into the vDSO, and what restartable sequences would answer. */
#include "check.h"
#include <sched.h>
#include <time.h>

int main(void) {
  for (int i = 0; i < 1000; i++) {
    struct timespec first, second;
    clock_gettime(CLOCK_MONOTONIC, &first);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &second);
    CHECK((second.tv_sec - first.tv_sec) * 1000000000 + second.tv_nsec - first.tv_nsec >= 0);
  }
  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof one, &one) == 0)
      EQUAL(sched_getcpu(), cpu);
  }
  return ok();
}
