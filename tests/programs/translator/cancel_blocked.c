/* Threads are cancelled inside `read` and `pthread_cond_wait`. Build with -fexceptions. */
#include "check.h"

static volatile int id, cleaned;
static int ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void clean(void *unused) {
  tick();
  cleaned++;
  pthread_mutex_unlock(&mutex);
}

static void *body(void *number) {
  char byte;
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(clean, NULL);
  id = gettid();
  if ((long)number == SYS_read)
    CHECK(read(ends[0], &byte, 1) == 2);
  for (;;)
    pthread_cond_wait(&never, &mutex);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  CHECK(pipe(ends) == 0);
  for (int i = 1; i <= 10; i++) {
    long number = i % 2 ? SYS_read : SYS_futex;
    id = 0;
    pthread_t thread = start(body, number);
    while (!id)
      usleep(100);
    await_system_call(id, number);
    pthread_cancel(thread);
    EQUAL(join(thread), PTHREAD_CANCELED);
    EQUAL(cleaned, i);
  }
  return ok();
}
