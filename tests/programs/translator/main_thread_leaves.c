/* The first thread ends before the process does. */
#include "check.h"

static void *survive(void *first) {
  EQUAL(join((pthread_t)first), 5);
  char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
  write_function(code, 9);
  EQUAL(call(code), 9);
  tick();
  ok();
  return NULL;
}

int main(void) {
  tick();
  start(survive, pthread_self());
  pthread_exit((void *)5);
}
