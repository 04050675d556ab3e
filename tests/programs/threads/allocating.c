/* Threads that meet in the allocator's locks. */
#include "common.h"
#include <pthread.h>

#ifndef ROUNDS
#define ROUNDS 20000
#endif

static void *allocate(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    void *volatile block = malloc(100000 + i);
    free(block);
  }
  return unused;
}

int main(void) {
  pthread_t threads[8];
  for (int i = 0; i < 8; i++)
    pthread_create(threads + i, NULL, allocate, NULL);
  for (int i = 0; i < 8; i++)
    pthread_join(threads[i], NULL);
  return ok();
}
