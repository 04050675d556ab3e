/* The first thread makes the second wait 50 ms or more in each kind of call. */
#include "common.h"
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t about_to_wait;

static void *waiter(void *unused) {
  struct timespec soon = in(CLOCK_REALTIME, 50);
  REQUIRE(pthread_mutex_timedlock(&mutex, &soon) == ETIMEDOUT);
  soon = in(CLOCK_MONOTONIC, 50);
  REQUIRE(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &soon) == ETIMEDOUT);
  errno = EDOM;
  sem_post(&about_to_wait);
  REQUIRE(pthread_mutex_lock(&mutex) == 0 && errno == EDOM);
  sem_post(&about_to_wait);
  REQUIRE(pthread_rwlock_rdlock(&rwlock) == 0);
  sem_post(&about_to_wait);
  REQUIRE(pthread_spin_lock(&spin) == 0);

  pthread_mutex_lock(&guard);
  soon = in(CLOCK_REALTIME, 50);
  REQUIRE(pthread_cond_timedwait(&condition, &guard, &soon) == ETIMEDOUT);
  soon = in(CLOCK_MONOTONIC, 50);
  REQUIRE(pthread_cond_clockwait(&condition, &guard, CLOCK_MONOTONIC, &soon) == ETIMEDOUT);
  sem_post(&about_to_wait);
  REQUIRE(pthread_cond_wait(&condition, &guard) == 0);
  sem_post(&about_to_wait);
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  nap(80);
  return unused;
}

static void let_it_wait(void) {
  sem_wait(&about_to_wait);
  nap(80);
}

int main(void) {
  pthread_t thread;
  sem_init(&about_to_wait, 0, 0);
  pthread_spin_init(&spin, 0);
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_mutex_lock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  pthread_spin_lock(&spin);
  REQUIRE(pthread_create(&thread, NULL, waiter, &guard) == 0);
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  for (int i = 0; i < 1000; i++)
    REQUIRE(pthread_mutex_lock(&own) == 0 && pthread_mutex_unlock(&own) == 0);

  let_it_wait();
  pthread_mutex_unlock(&mutex);
  let_it_wait();
  pthread_rwlock_unlock(&rwlock);
  let_it_wait();
  pthread_spin_unlock(&spin);
  let_it_wait();
  while (pthread_mutex_trylock(&guard))
    nap(1);
  pthread_mutex_unlock(&guard);
  pthread_cond_signal(&condition);
  let_it_wait();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  void *result;
  REQUIRE(pthread_join(thread, &result) == 0 && result == &guard);
  return ok();
}
