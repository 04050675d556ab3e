/* A timer's handler makes recorded calls 500 times, while the program makes the same ones. The
   ledger has the program's completed operations. */
#include "operation.h"
#include <signal.h>
#include <sys/time.h>

/* Null when the program runs alone. */
__attribute__((weak)) void VT_User_start__(const char *name, const char *file, int line);
__attribute__((weak)) void VT_User_end__(const char *name);

static volatile int handled;
static int other_sink;

static void handler(int signal) {
  int saved = errno;
  if (handled < 500) {
    REQUIRE(waitpid(-1, NULL, WUNTRACED) == -1 && errno == ECHILD);
    REQUIRE(write(other_sink, "", 1) == 1);
    if (VT_User_start__) {
      VT_User_start__("marked", __FILE__, __LINE__);
      VT_User_end__("marked");
    }
    handled++;
  }
  errno = saved;
}

int main(void) {
  volatile long *ledger = map_ledger();
  open_sink();
  other_sink = open("/dev/zero", O_WRONLY);
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (volatile double sum = 0; handled < 500; ledger[1]++)
    sum = operation(sum);
  signal(SIGALRM, SIG_IGN);
  return ok();
}
