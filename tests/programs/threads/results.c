/* Prints what locking gives for each kind of mutex, and for bad arguments. No call has to wait. */
#include "common.h"
#include <pthread.h>

static void *die_holding(void *mutex) {
  pthread_mutex_lock(mutex);
  return NULL;
}

static void orphan(pthread_mutex_t *mutex) {
  pthread_t thread;
  pthread_create(&thread, NULL, die_holding, mutex);
  pthread_join(thread, NULL);
}

#define SHOW(call) printf("%d ", call)

static void try_kind(int type, int protocol, int robust) {
  pthread_mutexattr_t kind;
  pthread_mutex_t mutex;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_settype(&kind, type);
  pthread_mutexattr_setprotocol(&kind, protocol);
  pthread_mutexattr_setrobust(&kind, robust);
  if (pthread_mutex_init(&mutex, &kind))
    return;
  struct timespec soon = in(CLOCK_REALTIME, 500);
  SHOW(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &soon));
  SHOW(pthread_mutex_lock(&mutex));
  if (type != PTHREAD_MUTEX_NORMAL) {
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, &soon));
    SHOW(pthread_mutex_unlock(&mutex));
    SHOW(pthread_mutex_unlock(&mutex));
  }
  SHOW(pthread_mutex_unlock(&mutex));
  for (int mended = 1; robust && mended >= 0; mended--) {
    orphan(&mutex);
    SHOW(pthread_mutex_lock(&mutex));
    if (mended)
      SHOW(pthread_mutex_consistent(&mutex));
    SHOW(pthread_mutex_unlock(&mutex));
  }
  for (int i = 0; robust && i < 2; i++)
    SHOW(pthread_mutex_lock(&mutex));
  puts("");
}

int main(void) {
  int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK};
  int protocols[] = {PTHREAD_PRIO_NONE, PTHREAD_PRIO_INHERIT, PTHREAD_PRIO_PROTECT};
  for (int robust = 1; robust >= 0; robust--)
    for (int i = 0; i < 9; i++)
      try_kind(types[i % 3], protocols[i / 3], robust);

  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  struct timespec bad = {0, -1};
  SHOW(pthread_rwlock_timedrdlock(&rwlock, &bad));
  SHOW(pthread_rwlock_wrlock(&rwlock));
  SHOW(pthread_rwlock_rdlock(&rwlock));
  SHOW(pthread_rwlock_wrlock(&rwlock));
  return ok();
}
