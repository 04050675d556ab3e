/* VT_MEMHOOKS_OFF and VT_MEMHOOKS_ON: nested, per thread, and with blocks that cross them. */
#include <pthread.h>
#include <stdlib.h>
#include <vt_user.h>

static void *volatile hidden, *volatile seen, *volatile moved;

static void *other_thread(void *unused) {
  seen = malloc(1);
  return unused;
}

int main(void) {
  pthread_t thread;
  VT_MEMHOOKS_ON();
  void *volatile before = malloc(2);
  moved = malloc(4);
  VT_MEMHOOKS_OFF();
  VT_MEMHOOKS_OFF();
  hidden = malloc(1000);
  VT_MEMHOOKS_ON();
  void *volatile lost = malloc(2000);
  free(before);
  moved = realloc(moved, 4000);
  pthread_create(&thread, NULL, other_thread, NULL);
  pthread_join(thread, NULL);
  VT_MEMHOOKS_ON();
  free(hidden);
  moved = realloc(moved, 8);
  return !lost;
}
