/* A tenth of a second in each kind of thread and process. */
#include "spin.h"

KEPT void *in_thread(void *unused) {
  SPIN(0.1);
  return unused;
}
KEPT void in_team(void) { SPIN(0.1); }
KEPT void in_child(void) { SPIN(0.1); }
KEPT void after_exec(void) { SPIN(0.1); }

int main(int argc, char **argv) {
  if (argc > 1) {
    after_exec();
    return 0;
  }
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
#pragma omp parallel num_threads(2)
  in_team();
  pid_t child = fork();
  if (child == 0) {
    in_child();
    execl(argv[0], argv[0], "again", NULL);
  }
  await_success(child);
}
