// Threads that are cancelled in a wait, or exit, run their destructors.
#include "common.h"
#include <atomic>
#include <initializer_list>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static std::atomic<int> destroyed;
static pthread_t sleeper, joiner, leaver;

struct Witness {
  ~Witness() { destroyed++; }
};

static void *sleep_on(void *) {
  Witness witness;
  pthread_mutex_lock(&mutex);
  for (;;)
    pthread_cond_wait(&never, &mutex);
}

static void *join_sleeper(void *) {
  Witness witness;
  pthread_join(sleeper, nullptr);
  return nullptr;
}

static void *leave(void *result) {
  Witness witness;
  pthread_exit(result);
}

int main() {
  void *result;
  pthread_create(&sleeper, nullptr, sleep_on, nullptr);
  pthread_create(&joiner, nullptr, join_sleeper, nullptr);
  pthread_create(&leaver, nullptr, leave, &mutex);
  for (pthread_t thread : {joiner, sleeper})
    REQUIRE(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED);
  REQUIRE(!pthread_join(leaver, &result) && result == &mutex && destroyed == 3);
  nap(600);
  return ok();
}
