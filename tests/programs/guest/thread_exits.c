/* One rank: 300 threads call MPI, also from a destructor, and leave by pthread_exit.
 * The last thread ends the process. */
#include "quiet_call.h"
#include <unistd.h>

static pthread_key_t key;

static void destroy(void *value) { QUIET_CALL(); }

static void *work(void *value) {
  pthread_setspecific(key, &key);
  QUIET_CALL();
  pthread_exit(value);
}

static void *quit(void *unused) { exit(0); }

int main(void) {
  pthread_t thread;
  void *result;
  int provided;
  CALL(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided));
  pthread_key_create(&key, destroy);
  for (long i = 0; i < 300; i++) {
    pthread_create(&thread, NULL, work, (void *)i);
    REQUIRE(pthread_join(thread, &result) == 0 && result == (void *)i);
  }
  FINISH();
  pthread_create(&thread, NULL, quit, NULL);
  for (;;)
    pause();
}
