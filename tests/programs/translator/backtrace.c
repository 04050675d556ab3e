/* Prints its stack as offsets into modules: plainly, from a fault's handler and from a raised
 * signal's. Under timer signals, every walk must reach `main`. Build with -rdynamic. */
#include "check.h"
#include <dlfcn.h>
#include <execinfo.h>

static volatile int walks;

static void walk(int print) {
  void *frames[64];
  int count = backtrace(frames, COUNT(frames)), in_main = 0;
  for (int i = 0; i < count; i++) {
    Dl_info place;
    CHECK(dladdr(frames[i], &place));
    in_main += place.dli_sname && strcmp(place.dli_sname, "main") == 0;
    if (print)
      printf("%s+%#lx\n", basename(place.dli_fname), (char *)frames[i] - (char *)place.dli_fbase);
  }
  EQUAL(in_main, 1);
}

static void from_handler(int number, siginfo_t *info, void *context) {
  walk(number != SIGALRM);
  if (number == SIGILL)
    REGISTER(context, RIP) += 2;
  if (++walks == 200)
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGALRM);
  else if (number == SIGALRM)
    ualarm(100, 0);
}

OPAQUE static void inner(void) {
  walk(1);
  __asm__ volatile("ud2");
  raise(SIGUSR1);
  ualarm(100, 0);
  while (walks < 200)
    fibonacci(15);
}

int main(void) {
  handle(SIGILL, from_handler, 0);
  handle(SIGUSR1, from_handler, 0);
  handle(SIGALRM, from_handler, 0);
  inner();
  return ok();
}
