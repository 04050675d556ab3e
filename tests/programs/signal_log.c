/* Prints "ready PID PARENT", then the number of each signal that it gets, and exits with 7 on
 * SIGRTMAX. Stop signals keep their effect. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  sigset_t logged;
  sigfillset(&logged);
  sigdelset(&logged, SIGTSTP);
  sigprocmask(SIG_SETMASK, &logged, NULL);
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("ready %d %d\n", getpid(), getppid());
  for (;;) {
    int number = sigwaitinfo(&logged, NULL);
    if (number == SIGRTMAX)
      return 7;
    if (number > 0)
      printf("signal %d\n", number);
  }
}
