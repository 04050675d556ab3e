/* Built so that each call of a library is made by `ret`, also of those that Purlin stands in for. */
#include "check.h"

static volatile int handled;

static void handler(int number, siginfo_t *info, void *context) { handled = 1; }

int main(void) {
  handle(SIGUSR1, handler, 0);
  EQUAL(waitpid(-1, NULL, WNOHANG), -1);
  tick();
  raise(SIGUSR1);
  CHECK(handled);
  return ok();
}
