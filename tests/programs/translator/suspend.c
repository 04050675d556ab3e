/* Calls that swap the mask while they wait run the handler under it, then put the old one back. */
#include "check.h"
#include <poll.h>
#include <sys/epoll.h>

static volatile int runs;

static void note(int number, siginfo_t *info, void *context) {
  CHECK(is_blocked(SIGHUP) && !is_blocked(SIGUSR2));
  CHECK(sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR2));
  runs++;
}

static void check_interrupted(int result) {
  static int calls;
  CHECK(result == -1 && errno == EINTR);
  EQUAL(runs, ++calls);
  CHECK(is_blocked(SIGALRM) && is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
}

int main(void) {
  sigset_t waiting;
  sigemptyset(&waiting);
  sigaddset(&waiting, SIGHUP);
  handle(SIGALRM, note, SA_RESTART);
  mask(SIG_BLOCK, SIGALRM);
  mask(SIG_BLOCK, SIGUSR2);
  raise(SIGALRM);
  check_interrupted(sigsuspend(&waiting));
  storm(500);
  int poller = epoll_create1(0);
  for (int i = 0; i < 20; i++) {
    check_interrupted(sigsuspend(&waiting));
    check_interrupted(ppoll(NULL, 0, NULL, &waiting));
    check_interrupted(pselect(0, NULL, NULL, NULL, NULL, &waiting));
    check_interrupted(epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, &waiting));
  }
  return ok();
}
