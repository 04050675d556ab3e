/* Many threads and a large array, which together use half of what `ulimit -v` allows. */
#include "check.h"
#include <sys/resource.h>

enum { THREADS = 24 };
static pthread_barrier_t barrier;

static void *body(void *unused) {
  tick();
  pthread_barrier_wait(&barrier);
  return unused;
}

int main(void) {
  struct rlimit limit = {2ul << 30, 2ul << 30};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 20);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    EQUAL(pthread_create(&threads[i], &small, body, NULL), 0);
  guarded(1 << 30, PROT_NONE);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < THREADS; i++)
    join(threads[i]);
  return ok();
}
