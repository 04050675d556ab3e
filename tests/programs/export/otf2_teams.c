/* Teams of changing sizes, and teams within a team. With an argument it dies inside the last. */
#include <omp.h>
#include <signal.h>

static volatile int sink;

int main(int count, char **words) {
  (void)words;
  for (int round = 0; round < 6; round++) {
#pragma omp parallel num_threads(round < 4 ? 2 : 3)
    sink = round;
  }
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
      if (count > 1)
        raise(SIGKILL);
    }
  }
  return 0;
}
