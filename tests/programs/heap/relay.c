/* Threads take turns at random calls on shared blocks. It prints the peak, and each function's share. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 5, TURNS = 400, PLACES = 300 };
static struct {
  void *block;
  long size;
} places[PLACES];
static long live[2], at_peak[2];
static unsigned seed;
static sem_t turns[THREADS];

__attribute__((noinline)) static void small(int at) { places[at].block = malloc(places[at].size = rand_r(&seed) % 700); }
__attribute__((noinline)) static void large(int at) { places[at].block = malloc(places[at].size = rand_r(&seed) % 90000); }

static void step(void) {
  int at = rand_r(&seed) % PLACES, kind = at % 2;
  if (places[at].block) {
    free(places[at].block);
    places[at].block = NULL;
    live[kind] -= places[at].size;
    return;
  }
  (kind ? large : small)(at);
  live[kind] += places[at].size;
  if (live[0] + live[1] > at_peak[0] + at_peak[1]) at_peak[0] = live[0], at_peak[1] = live[1];
}

static void *work(void *argument) {
  long self = (long)argument;
  for (int turn = 0; turn < TURNS; turn++) {
    sem_wait(&turns[self]);
    for (int steps = rand_r(&seed) % 20; steps > 0; steps--) step();
    sem_post(&turns[(self + 1) % THREADS]);
  }
  return NULL;
}

int main(int count, char **arguments) {
  pthread_t threads[THREADS];
  seed = atoi(arguments[count - 1]);
  for (int index = 0; index < THREADS; index++) sem_init(&turns[index], 0, index == 0);
  for (long index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, (void *)index);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  for (int at = 0; at < PLACES; at++) free(places[at].block);
  return printf("%ld %ld %ld\n", at_peak[0] + at_peak[1], at_peak[0], at_peak[1]) < 0;
}
