/* Writes what it inherited to the file argv[1]: ignored and blocked signals, open descriptors. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int is_open[256];
  for (int descriptor = 0; descriptor < 256; descriptor++)
    is_open[descriptor] = fcntl(descriptor, F_GETFD) >= 0;
  FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (!out)
    return 2;
  for (int descriptor = 0; descriptor < 256; descriptor++)
    if (is_open[descriptor])
      fprintf(out, "open %d\n", descriptor);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      fprintf(out, "ignored %d\n", number);
    if (sigismember(&blocked, number) == 1)
      fprintf(out, "blocked %d\n", number);
  }
  return fclose(out) != 0;
}
