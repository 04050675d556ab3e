/* A library that gives the sum of a team's thread numbers. With the wrong runtime it would be 0. */
#include <omp.h>

static int sum;

__attribute__((noinline)) static void add(void) {
#pragma omp critical
  sum += omp_get_thread_num();
}

int team_sum(void) {
  sum = 0;
#pragma omp parallel num_threads(3)
  {
    add();
#pragma omp barrier
  }
  return sum;
}

/* Its workers run while the loader is busy. */
__attribute__((constructor)) static void start(void) { team_sum(); }
