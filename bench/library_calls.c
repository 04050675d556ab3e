/* Calls pairs of the C library's functions, and prints the nanoseconds per call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

int main(int count, char **arguments) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  long calls = atol(arguments[2]);
  double start = now();
  if (strcmp(arguments[1], "malloc") == 0)
    for (long call = 0; call < calls; call += 2)
      free(malloc(32));
  else if (strcmp(arguments[1], "mutex") == 0)
    for (long call = 0; call < calls; call += 2) {
      pthread_mutex_lock(&mutex);
      pthread_mutex_unlock(&mutex);
    }
  else
    for (long call = 0; call < calls; call += 2) {
      flockfile(stdout);
      funlockfile(stdout);
    }
  printf("result %f\n", (now() - start) / calls);
}
