/* Under timer signals each system call happens exactly once, also those that a translator must
 * take over: handlers, masks, mappings, threads and processes. */
#include "check.h"
#include <sys/eventfd.h>

static volatile int signals;

static void note(int number, siginfo_t *info, void *context) {
  __atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
  tick();
}

static void *body(void *unused) {
  CHECK(!is_blocked(SIGALRM));
  tick();
  return NULL;
}

int main(void) {
  int counter = eventfd(0, 0);
  eventfd_t rounds = 0, total;
  handle(SIGALRM, note, SA_RESTART);
  storm(200);
  for (; signals < 1500 || rounds < 200; rounds++) {
    EQUAL(eventfd_write(counter, 1), 0);
    handle(SIGALRM, note, SA_RESTART);
    mask(SIG_BLOCK, SIGALRM);
    int before = signals;
    fibonacci(10);
    EQUAL(signals, before);
    mask(SIG_UNBLOCK, SIGALRM);

    char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    write_function(code, rounds);
    EQUAL(call(code), rounds);
    EQUAL(munmap(code - PAGE, 3 * PAGE), 0);
    if (rounds % 10 == 0)
      join(start(body, 0));
    if (rounds % 200 == 0) {
      pid_t child = fork();
      if (child == 0)
        _exit(is_blocked(SIGALRM));
      EQUAL(ending(child), 0);
    }
  }
  mask(SIG_BLOCK, SIGALRM);
  eventfd_read(counter, &total);
  EQUAL(total, rounds);
  return ok();
}
