/* Six tasks of 50 ms, which run within a task wait and a barrier; then nested teams. */
#include "common.h"
#include <omp.h>
#include <stdatomic.h>

int main(void) {
  atomic_int sum = 0;
#pragma omp parallel num_threads(2) /* with tasks */
#pragma omp master
  for (int i = 1; i <= 6; i++) {
#pragma omp task firstprivate(i) shared(sum)
    nap(50), sum += i;
    if (i == 2) {
#pragma omp taskwait
    }
  }
  REQUIRE(sum == 21);

  omp_set_max_active_levels(2);
  for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2) /* outer */
#pragma omp parallel num_threads(3) /* inner */
    sum++;
  }
  REQUIRE(sum == 21 + 30);
  nap(500);
  return ok();
}
