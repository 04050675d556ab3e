/* Threads that free each other's blocks, with a peak that barriers fix. */
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CASE __attribute__((noinline)) static void
enum { THREADS = 4, BLOCKS = 5000, SIZE = 200, TURNS = 50000, PASSING = 300 };
static void *blocks[THREADS][BLOCKS];
static _Atomic(void *) exchange;
static pthread_barrier_t barrier;
static pthread_key_t key;

CASE fills(long self) {
  for (int index = 0; index < BLOCKS; index++) {
    void *volatile scratch = malloc(8);
    free(scratch);
    blocks[self][index] = malloc(SIZE); /* held at the peak */
  }
}
CASE swaps(void) {
  for (int turn = 0; turn < TURNS; turn++) free(atomic_exchange(&exchange, malloc(600)));
}
CASE leaves_to_destructor(void) { assert(!pthread_setspecific(key, malloc(33))); }

static void *work(void *argument) {
  long self = (long)argument;
  fills(self);
  pthread_barrier_wait(&barrier);
  for (int index = 0; index < BLOCKS; index++) free(blocks[(self + 1) % THREADS][index]);
  pthread_barrier_wait(&barrier);
  swaps();
  return NULL;
}

/* Its first allocation is made under the lock of pthread_getattr_np. */
static void *passes(void *unused) {
  pthread_attr_t attributes;
  assert(!pthread_getattr_np(pthread_self(), &attributes) && !pthread_attr_destroy(&attributes));
  leaves_to_destructor();
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  assert(!pthread_barrier_init(&barrier, NULL, THREADS) && !pthread_key_create(&key, free));
  for (long index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, (void *)index);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  free(exchange);
  for (int index = 0; index < PASSING; index++) {
    pthread_create(&threads[0], NULL, passes, NULL);
    pthread_join(threads[0], NULL);
  }
  return puts("ok") < 0;
}
