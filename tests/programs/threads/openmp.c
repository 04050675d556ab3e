/* Teams of two in which one thread makes the other wait 80 ms. Then the program idles for
   700 ms, which is no thread's waiting. With an argument, it is killed after that. */
#include "common.h"
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_int stage;

/* Both threads have come this far. It is no construct, so it adds no region. */
static void meet(void) {
  int goal = stage++ / 2 * 2 + 2;
  while (stage < goal)
    nap(1);
}

static void late(int thread) {
  meet();
  if (omp_get_thread_num() == thread)
    nap(80);
}

static void constructs(void) {
  omp_lock_t lock, unshared;
  omp_init_lock(&lock);
  omp_init_lock(&unshared);
#pragma omp parallel num_threads(2) /* all */
  {
    int own = omp_get_thread_num();
    late(0);
#pragma omp barrier /* explicit */
    if (own == 1)
      meet();
#pragma omp critical(named)
    if (own == 0)
      late(0);
    if (own == 0) {
      omp_set_lock(&lock);
      late(0);
      for (int i = 0; i < 100; i++)
        omp_set_lock(&unshared), omp_unset_lock(&unshared);
    } else {
      meet();
      omp_set_lock(&lock);
    }
    omp_unset_lock(&lock);
#pragma omp for schedule(dynamic) /* loop */
    for (int i = 0; i < 2; i++)
      late(1);
    late(1);
  }
}

int main(int count, char **words) {
  constructs();
  nap(700);
  for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(2) /* repeated */
    late(0);
  }
  nap(700);
  if (count > 1)
    raise(SIGKILL);
  return ok();
}
