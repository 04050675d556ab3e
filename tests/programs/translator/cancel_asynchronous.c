/* A thread that makes no system call is cancelled, and unwinds from wherever it was.
 * Build with -fexceptions: the cleanup then runs only if the unwinder finds its frame. */
#include "check.h"

static volatile int started, cleaned;

static void clean(void *unused) { cleaned++; }

OPAQUE static void spin(int with_calls) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (started = 1;;)
    if (with_calls)
      fibonacci(15);
}

static void *body(void *with_calls) {
  pthread_cleanup_push(clean, NULL);
  spin(with_calls != NULL);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  for (int i = 1; i <= 40; i++) {
    started = 0;
    pthread_t thread = start(body, i % 4);
    while (!started)
      usleep(100);
    pthread_cancel(thread);
    EQUAL(join(thread), PTHREAD_CANCELED);
    EQUAL(cleaned, i);
  }
  return ok();
}
