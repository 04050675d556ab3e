/* A thread forks while others keep the translator busy with new code. */
#include "check.h"

static volatile int done;

static void run_new_code(int value) {
  char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
  write_function(code, value);
  EQUAL(call(code), value);
  munmap(code - PAGE, 3 * PAGE);
  tick();
}

static void *churn(void *unused) {
  for (int i = 0; !done; i++, usleep(20))
    run_new_code(i);
  return NULL;
}

static void *forker(void *unused) {
  for (int i = 0; i < 30; i++) {
    pid_t child = fork();
    if (child == 0) {
      run_new_code(i);
      _exit(i);
    }
    EQUAL(ending(child), i);
  }
  return NULL;
}

int main(void) {
  pthread_t first = start(churn, 0), second = start(churn, 0);
  join(start(forker, 0));
  done = 1;
  join(first);
  join(second);
  return ok();
}
