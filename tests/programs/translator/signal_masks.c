/* A handler runs under its own mask, and a blocked signal waits. */
#include "check.h"

static volatile int inner_runs;

static void inner(int number, siginfo_t *info, void *context) { inner_runs++; }

static void outer(int number, siginfo_t *info, void *context) {
  sigset_t *before = &((ucontext_t *)context)->uc_sigmask;
  CHECK(sigismember(before, SIGHUP) && !sigismember(before, SIGUSR1));
  CHECK(is_blocked(SIGUSR1) && is_blocked(SIGUSR2) && is_blocked(SIGHUP) && !is_blocked(SIGTERM));
  raise(SIGUSR2);
  EQUAL(inner_runs, 0);
  mask(SIG_BLOCK, SIGTERM);
}

static void *inherit(void *unused) {
  CHECK(is_blocked(SIGHUP) && is_blocked(SIGSEGV) && !is_blocked(SIGUSR1));
  return NULL;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = outer, .sa_flags = SA_SIGINFO};
  sigaddset(&action.sa_mask, SIGUSR2);
  sigaction(SIGUSR1, &action, NULL);
  handle(SIGUSR2, inner, 0);
  mask(SIG_BLOCK, SIGHUP);
  raise(SIGUSR1);
  EQUAL(inner_runs, 1);
  CHECK(is_blocked(SIGHUP) && !is_blocked(SIGTERM) && !is_blocked(SIGUSR2));

  handle(SIGSEGV, inner, 0);
  mask(SIG_BLOCK, SIGSEGV);
  raise(SIGSEGV);
  join(start(inherit, 0));
  EQUAL(inner_runs, 1);
  mask(SIG_UNBLOCK, SIGSEGV);
  EQUAL(inner_runs, 2);
  return ok();
}
