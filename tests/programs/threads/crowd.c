/* crowd AT_ONCE IN_TURN: threads with the smallest stacks. The first AT_ONCE meet at a barrier.
   Then each thread whose number is a multiple of 1000 waits for a child that it does not have. */
#include "common.h"
#include <pthread.h>
#include <sys/wait.h>

static pthread_barrier_t barrier;
static long at_once;

static void *work(void *number) {
  if ((long)number <= at_once)
    pthread_barrier_wait(&barrier);
  if ((long)number % 1000 == 0)
    wait(NULL);
  return NULL;
}

int main(int count, char **words) {
  at_once = atol(words[1]);
  pthread_t *threads = calloc(at_once + 1, sizeof *threads);
  pthread_attr_t tiny;
  pthread_attr_init(&tiny);
  REQUIRE(pthread_attr_setstacksize(&tiny, PTHREAD_STACK_MIN) == 0);
  pthread_barrier_init(&barrier, NULL, at_once);
  for (long number = 1; number <= at_once; number++)
    REQUIRE(pthread_create(threads + number, &tiny, work, (void *)number) == 0);
  for (long number = 1; number <= at_once; number++)
    pthread_join(threads[number], NULL);
  for (long number = at_once + 1; number <= at_once + atol(words[2]); number++)
    REQUIRE(!pthread_create(threads, &tiny, work, (void *)number) && !pthread_join(*threads, NULL));
  return ok();
}
