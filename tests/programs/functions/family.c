/* Threads, a forked child, a vfork child and a new image each call `work`. */
#include "../translator/check.h"

OPAQUE void work(void) {}

OPAQUE void *thread_body(void *unused) {
  for (int i = 0; i < 1000; i++)
    work();
  pthread_exit(NULL);
}

OPAQUE pid_t forks(void) {
  pid_t child = fork();
  work();
  return child;
}

OPAQUE void starts_again(char *program) { execl(program, program, "again", NULL); }

int main(int count, char **arguments) {
  if (count > 1) {
    work();
    return 0;
  }
  pthread_t first = start(thread_body, 0), second = start(thread_body, 0);
  join(first);
  join(second);
  pid_t child = forks();
  if (child == 0) {
    work();
    _exit(0);
  }
  EQUAL(ending(child), 0);
  child = vfork();
  if (child == 0) {
    starts_again(arguments[0]);
    _exit(1);
  }
  work();
  EQUAL(ending(child), 0);
}
