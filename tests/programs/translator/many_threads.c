/* 200 threads are alive at once, and run the same code for the first time together. */
#include "check.h"

static pthread_barrier_t barrier;
static __thread volatile long own;

static void *body(void *number) {
  own = (long)number;
  pthread_barrier_wait(&barrier);
  char text[32];
  snprintf(text, sizeof text, "%f", (double)own);
  for (int i = 0; i < 1000; i++)
    tick();
  pthread_barrier_wait(&barrier);
  return (void *)((long)strtod(text, NULL) + own + fibonacci(10));
}

int main(void) {
  pthread_t threads[200];
  pthread_barrier_init(&barrier, NULL, COUNT(threads));
  for (int i = 0; i < COUNT(threads); i++)
    threads[i] = start(body, i);
  for (int i = 0; i < COUNT(threads); i++)
    EQUAL(join(threads[i]), 2 * i + 55);
  return ok();
}
