/* Two threads make calls that are too short to time, and a few that are not. */
#include "check.h"
#include <pthread.h>

NOINLINE static void tiny(void) { __asm__ volatile(""); }
NOINLINE static void rare(void) { spin(0.001); }

NOINLINE static void tiny_caller(int call) {
  tiny();
  if (call == 299999)
    rare();
}

NOINLINE static void seldom(void) { __asm__ volatile(""); }

static void *worker(void *unused) {
  for (int call = 0; call < 300000; call++) {
    tiny_caller(call);
    if (call % 1000 == 0)
      seldom();
  }
  tiny();
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  worker(NULL);
  puts("ok");
}
