/* Times malloc and free, below ten frames. Usage: heap churn|mixed|grow THREADS PAIRS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEPTH = 10, HELD = 4096, MOST_THREADS = 64 };
static long pairs;
static void (*workload)(void);

/* One small block at a time. */
static void churn(void) {
  for (long pair = 0; pair < pairs; pair++) {
    void *volatile block = malloc(64);
    free(block);
  }
}

/* Thousands of live blocks of many sizes, replaced at random. */
static void mixed(void) {
  void *held[HELD] = {0};
  unsigned long random = (unsigned long)held;
  for (long pair = 0; pair < pairs; pair++) {
    random = random * 6364136223846793005 + 1442695040888963407;
    void **place = &held[(random >> 33) % HELD];
    free(*place);
    *place = malloc(16 + (random >> 54));
  }
  for (int index = 0; index < HELD; index++) free(held[index]);
}

/* A list that grows between short-lived blocks, so that every other pair sets a new peak. */
static void grow(void) {
  void **list = NULL;
  for (long pair = 0; pair < pairs; pair += 2) {
    void *volatile scratch = malloc(64);
    void **node = malloc(24);
    *node = list;
    list = node;
    free(scratch);
  }
  for (void **next; list; list = next) {
    next = *list;
    free(list);
  }
}

__attribute__((noinline)) static void *descend(void *depth) {
  if (depth) descend((char *)depth - 1); else workload();
  __asm__ volatile("");
  return NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **arguments) {
  pthread_t threads[MOST_THREADS];
  int wanted = count == 4 ? atoi(arguments[2]) : 0;
  if (wanted < 1 || wanted > MOST_THREADS) return 2;
  workload = !strcmp(arguments[1], "churn") ? churn : !strcmp(arguments[1], "mixed") ? mixed : grow;
  pairs = atol(arguments[3]);
  double start = now();
  for (int index = 0; index < wanted; index++) pthread_create(&threads[index], NULL, descend, (void *)DEPTH);
  for (int index = 0; index < wanted; index++) pthread_join(threads[index], NULL);
  printf("result %f\n", (now() - start) / pairs);
}
