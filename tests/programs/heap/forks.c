/* Forks while another thread keeps finding new stacks. Each child frees an inherited block. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <dlfcn.h>

#define CASE __attribute__((noinline)) static void
enum { CHILDREN = 40 };
static void *volatile inherited, *volatile block;
static atomic_int done;

CASE in_parent(void) { inherited = malloc(1000); }
CASE in_child(void) {
  free(inherited);
  block = malloc(24);
}

static void *busy(void *unused) {
  void *self = dlopen(NULL, RTLD_LAZY);
  while (!done) {
    /* After a dlclose, every address must be looked up again. */
    dlclose(self);
    self = dlopen(NULL, RTLD_LAZY);
    void *volatile scratch = malloc(16);
    free(scratch);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  in_parent();
  pthread_create(&thread, NULL, busy, NULL);
  for (int index = 0, status; index < CHILDREN; index++) {
    if (fork() == 0) {
      alarm(20);
      in_child();
      _exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
  }
  done = 1;
  return pthread_join(thread, NULL);
}
