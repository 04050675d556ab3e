/* Two threads share one CPU, and many are shorter than a tick. Prints that CPU, and the short
   threads' CPU time. */
#include "spin.h"
#include <sched.h>

static double short_s;
static pthread_barrier_t both;

static void *long_one(void *unused) {
  pthread_barrier_wait(&both);
  SPIN(0.2);
  return unused;
}

static void *short_one(void *unused) {
  double start = cpu_s();
  SPIN(0.0005);
  short_s += cpu_s() - start;
  return unused;
}

int main(void) {
  int cpu = sched_getcpu();
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
  pthread_t threads[2];
  pthread_barrier_init(&both, NULL, 2);
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, long_one, NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  for (int i = 0; i < 800; i++) {
    pthread_create(threads, NULL, short_one, NULL);
    pthread_join(threads[0], NULL);
  }
  printf("%d %f\n", cpu, short_s);
}
