/* Forks while other threads start, lock and end, and reaps in a handler for SIGCHLD. */
#include "common.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { CHILDREN = 100 };
static atomic_int reaped;

static void reap(int signal) {
  int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0)
    reaped++;
  errno = saved;
}

static void *nothing(void *unused) { return unused; }

static void start_one(void *(*work)(void *)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *churn(void *unused) {
  while (reaped < CHILDREN)
    start_one(nothing);
  return unused;
}

int main(void) {
  signal(SIGCHLD, reap);
  pthread_t thread;
  pthread_create(&thread, NULL, churn, NULL);
  for (int i = 0; i < CHILDREN; i++)
    if (fork() == 0) {
      start_one(nothing);
      _exit(3);
    }
  pthread_join(thread, NULL);
  return ok();
}
