/* Built with -finstrument-functions. Each of ARG2 threads calls a small function ARG1 times. Prints
 * the slowest thread's nanoseconds per call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function))

static long calls;
static pthread_barrier_t start;

__attribute__((noipa)) unsigned long step(unsigned long state) {
  return state * 6364136223846793005 + 1442695040888963407;
}

UNHOOKED static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

static void *work(void *nanoseconds) {
  unsigned long state = 0;
  pthread_barrier_wait(&start);
  double began = now();
  for (long call = 0; call < calls; call++)
    state = step(state);
  *(double *)nanoseconds = (now() - began) / calls;
  return NULL;
}

UNHOOKED int main(int count, char **arguments) {
  int threads = atoi(arguments[2]);
  pthread_t handles[threads];
  double each[threads], slowest = 0;
  calls = atol(arguments[1]);
  pthread_barrier_init(&start, NULL, threads);
  for (int thread = 0; thread < threads; thread++)
    pthread_create(&handles[thread], NULL, work, &each[thread]);
  for (int thread = 0; thread < threads; thread++) {
    pthread_join(handles[thread], NULL);
    slowest = each[thread] > slowest ? each[thread] : slowest;
  }
  printf("result %f\n", slowest);
}
