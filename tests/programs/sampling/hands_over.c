/* Again and again, a child is replaced by a program without the runtime, which has no handler. */
#include "spin.h"

int main(int argc, char **argv) {
  if (argc > 1) {
    SPIN(0.004);
    return 0;
  }
  unsetenv("LD_PRELOAD");
  for (int round = 0; round < 40; round++) {
    pid_t child = fork();
    if (child == 0) {
      SPIN(0.0001 * round);
      execl(argv[0], argv[0], "alone", NULL);
      _exit(1);
    }
    await_success(child);
  }
}
