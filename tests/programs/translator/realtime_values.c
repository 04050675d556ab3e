/* Queued signals reach a busy thread once each, in order, with their values. */
#include "check.h"

enum { SIGNALS = 2000 };
static volatile int received;

static void receive(int number, siginfo_t *info, void *context) {
  EQUAL(info->si_code, SI_QUEUE);
  EQUAL(info->si_pid, getpid());
  EQUAL(info->si_value.sival_int, received);
  received++;
  tick();
}

static void *send_all(void *unused) {
  mask(SIG_BLOCK, SIGRTMIN);
  for (int i = 0; i < SIGNALS; i++) {
    while (sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i}) != 0)
      EQUAL(errno, EAGAIN);
    if (i % 4 == 0)
      usleep(20);
  }
  return NULL;
}

int main(void) {
  handle(SIGRTMIN, receive, 0);
  pthread_t sender = start(send_all, 0);
  while (received < SIGNALS)
    EQUAL(fibonacci(12), 144);
  join(sender);
  return ok();
}
