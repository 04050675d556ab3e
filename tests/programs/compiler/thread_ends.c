/* Threads on the smallest stacks return, call pthread_exit or are cancelled. The last calls exit. */
#include "check.h"
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

NOINLINE static void finish(long how) {
  if (how == 1)
    pthread_exit(NULL);
  if (how == 2) {
    pthread_cancel(pthread_self());
    pthread_testcancel();
  }
}

static void *worker(void *how) {
  finish((long)how);
  return NULL;
}

static void *last(void *unused) {
  puts("ok");
  exit(0);
}

int main(void) {
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small);
  REQUIRE(pthread_attr_setstacksize(&small, 2 * PTHREAD_STACK_MIN) == 0);
  for (long number = 0; number < 90; number++) {
    void *result;
    REQUIRE(pthread_create(&thread, &small, worker, (void *)(number % 3)) == 0);
    pthread_join(thread, &result);
    REQUIRE(result == (number % 3 == 2 ? PTHREAD_CANCELED : NULL));
  }
  pthread_create(&thread, NULL, last, NULL);
  for (;;)
    pause();
}
