/* Timer signals rain on three threads of call-heavy code. No call is lost or counted twice. */
#include "check.h"

static volatile int signals;

static void note(int number, siginfo_t *info, void *context) {
  __atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
  EQUAL(fibonacci(5), 5);
  tick();
}

static int compare(const void *left, const void *right) {
  tick();
  return *(const int *)left - *(const int *)right;
}

static void *body(void *unused) {
  mask(SIG_UNBLOCK, SIGALRM);
  while (signals < 3000) {
    int numbers[64];
    for (int i = 0; i < 64; i++)
      numbers[i] = i * 37 % 64;
    qsort(numbers, 64, sizeof *numbers, compare);
    for (int i = 0; i < 64; i++)
      EQUAL(numbers[i], i);
    EQUAL(fibonacci(12), 144);
  }
  mask(SIG_BLOCK, SIGALRM);
  return NULL;
}

int main(void) {
  handle(SIGALRM, note, 0);
  storm(100);
  pthread_t first = start(body, 0), second = start(body, 0);
  body(NULL);
  join(first);
  join(second);
  return ok();
}
