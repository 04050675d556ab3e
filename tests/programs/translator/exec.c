/* The mask, pending signals and ignored signals outlast `exec`; handlers do not. */
#include "check.h"

static void never(int number, siginfo_t *info, void *context) { CHECK(!"handled"); }

static void *replace(void *program) {
  tick();
  execl(program, program, "third", "image", NULL);
  abort();
}

int main(int count, char **words) {
  tick();
  if (count == 1) {
    signal(SIGUSR1, SIG_IGN);
    signal(SIGILL, SIG_IGN);
    handle(SIGUSR2, never, 0);
    mask(SIG_BLOCK, SIGUSR2);
    raise(SIGUSR2);
    EQUAL(execl("/no/such/program", "none", NULL), -1);
    EQUAL(errno, ENOENT);
    tick();
    execl(words[0], words[0], "second", NULL);
    abort();
  }
  CHECK(is_blocked(SIGUSR2) && !is_blocked(SIGUSR1) && !is_blocked(SIGTERM));
  CHECK(signal(SIGUSR1, SIG_IGN) == SIG_IGN && signal(SIGILL, SIG_IGN) == SIG_IGN);
  if (count == 2) {
    sigset_t pending;
    sigpending(&pending);
    CHECK(sigismember(&pending, SIGUSR2));
    join(start(replace, (long)words[0]));
  }
  CHECK(signal(SIGUSR2, SIG_DFL) == SIG_DFL);
  return ok();
}
