/* threads WORKLOAD COUNT: prints the nanoseconds that one round takes, the best of ten tries. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *nothing(void *unused) { return unused; }

static void create(long count) {
  for (pthread_t thread; count--; pthread_join(thread, NULL))
    if (pthread_create(&thread, NULL, nothing, NULL))
      abort();
}

static void mutex(long count) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  /* Once there has been a second thread, the C library locks atomically. */
  create(1);
  while (count--)
    pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock);
}

static void openmp_lock(long count) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  while (count--)
    omp_set_lock(&lock), omp_unset_lock(&lock);
}

static void parallel(long count) {
  while (count--) {
#pragma omp parallel
    __asm__ volatile("");
  }
}

static void barrier(long count) {
#pragma omp parallel firstprivate(count)
  while (count--) {
#pragma omp barrier
  }
}

static void critical(long count) {
  while (count--) {
#pragma omp critical
    __asm__ volatile("");
  }
}

static void child(long count) {
  for (; count--; wait(NULL))
    if (fork() == 0)
      _exit(0);
}

int main(int count, char **words) {
  const struct {
    const char *name;
    void (*run)(long);
  } workloads[] = {{"mutex", mutex},       {"omp-lock", openmp_lock}, {"parallel", parallel},
                   {"barrier", barrier},   {"critical", critical},    {"create", create},
                   {"fork", child}};
  for (size_t i = 0; count == 3 && i < sizeof workloads / sizeof *workloads; i++)
    if (!strcmp(words[1], workloads[i].name)) {
      long rounds = atol(words[2]) / 10;
      double best = 1e9;
      for (int try = 0; try < 10; try++) {
        double start = omp_get_wtime();
        workloads[i].run(rounds);
        double seconds = omp_get_wtime() - start;
        best = seconds < best ? seconds : best;
      }
      printf("result %f\n", best / rounds * 1e9);
      return 0;
    }
  fputs("usage: threads WORKLOAD COUNT\n", stderr);
  return 2;
}
