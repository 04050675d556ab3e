/* A busy thread is cancelled at its next cancellation point, and cleans up. */
#include "check.h"

static volatile int started, cleaned;

static void clean(void *unused) { cleaned++; }

static void *body(void *unused) {
  pthread_cleanup_push(clean, NULL);
  for (started = 1;; pthread_testcancel())
    tick();
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  for (int i = 1; i <= 20; i++) {
    started = 0;
    pthread_t thread = start(body, 0);
    while (!started)
      usleep(100);
    pthread_cancel(thread);
    EQUAL(join(thread), PTHREAD_CANCELED);
    EQUAL(cleaned, i);
  }
  return ok();
}
