/* cut_short SIGNAL: dies of it within two open frames, or calls _exit there if it is 0. */
#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

NOINLINE static void work(void) { __asm__ volatile(""); }

NOINLINE static void fail(int signal) {
  spin(0.02);
  work();
  raise(signal);
  _exit(0);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
  for (int call = 0; call < 50000; call++)
    work();
  fail(NUMBER(argv[1]));
}
