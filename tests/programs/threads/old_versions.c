/* Asks for the first versions of functions that have since changed, as an old binary does. */
#include "common.h"
#include <pthread.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5\n"
        ".symver posix_spawn, posix_spawn@GLIBC_2.2.5");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;

static void *wake(void *unused) {
  pthread_mutex_lock(&mutex);
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
  return unused;
}

int main(void) {
  alarm(20);
  pthread_t thread;
  pthread_cond_init(&condition, NULL);
  pthread_mutex_lock(&mutex);
  pthread_create(&thread, NULL, wake, NULL);
  REQUIRE(pthread_cond_wait(&condition, &mutex) == 0);

  FILE *script = fopen("script", "w");
  REQUIRE(fputs("exit 5\n", script) >= 0 && fclose(script) == 0 && chmod("script", 0700) == 0);
  pid_t child;
  int status;
  REQUIRE(posix_spawn(&child, "./script", NULL, NULL, (char *[]){"script", NULL}, environ) == 0);
  REQUIRE(wait(&status) == child && WEXITSTATUS(status) == 5);
  return ok();
}
