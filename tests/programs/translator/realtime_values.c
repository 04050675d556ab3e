/* Queued signals reach a busy thread once each, in order, with their values: those sent to the
 * process, and those sent to the thread. */
#include "check.h"

enum { SIGNALS = 2000 };
static volatile int received;
static pthread_t receiver;

static void receive(int number, siginfo_t *info, void *context) {
  EQUAL(info->si_code, SI_QUEUE);
  EQUAL(info->si_errno, 0);
  EQUAL(info->si_pid, getpid());
  EQUAL(info->si_value.sival_int, received);
  received++;
  tick();
}

static void *send_all(void *to_thread) {
  mask(SIG_BLOCK, SIGRTMIN);
  for (int i = 0; i < SIGNALS; i++) {
    union sigval value = {.sival_int = i};
    while (to_thread ? pthread_sigqueue(receiver, SIGRTMIN, value)
                     : sigqueue(getpid(), SIGRTMIN, value))
      usleep(20);
    if (i % 4 == 0)
      usleep(20);
  }
  return NULL;
}

int main(void) {
  handle(SIGRTMIN, receive, 0);
  receiver = pthread_self();
  for (int to_thread = 0; to_thread <= 1; to_thread++) {
    received = 0;
    pthread_t sender = start(send_all, to_thread);
    while (received < SIGNALS)
      EQUAL(fibonacci(12), 144);
    join(sender);
  }
  return ok();
}
