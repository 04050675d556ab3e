/* Known CPU times by function and line: inlined, in the C library, and in a second thread. */
#include "burn.h"
#include <pthread.h>
#include <string.h>

static char from[1 << 21], to[1 << 21];
static volatile size_t length = sizeof to;

static inline __attribute__((always_inline)) void inner(void) {
  BURN(0.30);
}

__attribute__((noinline)) void outer(void) {
  BURN(0.20);
  inner(); /* inlined */
  BURN(0.10);
}

/* It follows `outer`, and has no symbol once the program is stripped. */
static __attribute__((noinline)) void hidden(void) {
  BURN(0.08);
  BURN(0.07);
}

__attribute__((noinline)) void copy(void) {
  FOR_SECONDS(0.25) { memcpy(to, from, length); __asm__ volatile("" : : "r"(to), "r"(from) : "memory"); }
}

void *worker(void *unused) {
  BURN(0.12);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  outer();
  hidden();
  copy();
  return pthread_join(thread, NULL);
}
