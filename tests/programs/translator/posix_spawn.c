/* Two threads spawn at once. A failed spawn reports its error through shared memory. */
#include "check.h"
#include <spawn.h>

static volatile int handled;

static void note(int number, siginfo_t *info, void *context) { handled++; }

static void *spawn(void *program) {
  char *words[] = {program, "child", NULL};
  for (int i = 0; i < 5; i++) {
    pid_t child;
    EQUAL(posix_spawn(&child, "/no/such/program", NULL, NULL, words, environ), ENOENT);
    EQUAL(posix_spawn(&child, program, NULL, NULL, words, environ), 0);
    EQUAL(ending(child), 6);
  }
  return NULL;
}

int main(int count, char **words) {
  tick();
  if (count > 1)
    return 6;
  handle(SIGUSR1, note, 0);
  pthread_t other = start(spawn, (long)words[0]);
  spawn(words[0]);
  join(other);
  raise(SIGUSR1);
  EQUAL(handled, 1);
  return ok();
}
