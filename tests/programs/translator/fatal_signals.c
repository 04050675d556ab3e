/* Children die of the signals that they would die of alone, and their counts are kept. */
#include "check.h"
#include <sys/resource.h>

static volatile int *volatile null, forever = 1;

static void fault_again(int number, siginfo_t *info, void *context) { *null = 1; }

OPAQUE static long recurse(long depth) { return forever ? recurse(depth + 1) ^ depth : 0; }

#define DIES_OF(number, ...)                                                                       \
  do {                                                                                             \
    pid_t child = fork();                                                                          \
    if (child == 0) {                                                                              \
      tick();                                                                                      \
      __VA_ARGS__;                                                                                 \
      _exit(0);                                                                                    \
    }                                                                                              \
    EQUAL(ending(child), -number);                                                                 \
  } while (0)

int main(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  DIES_OF(SIGSEGV, *null = 1);
  DIES_OF(SIGSEGV, call(NULL));
  DIES_OF(SIGSEGV, call((void *)0xdead000000000000));
  DIES_OF(SIGSEGV, signal(SIGSEGV, SIG_IGN), *null = 1);
  DIES_OF(SIGSEGV, handle(SIGSEGV, fault_again, 0), *null = 1);
  DIES_OF(SIGSEGV, handle(SIGSEGV, fault_again, 0), call(NULL));
  DIES_OF(SIGSEGV, handle(SIGSEGV, fault_again, 0), recurse(0));
  DIES_OF(SIGILL, __builtin_trap());
  DIES_OF(SIGTRAP, __asm__ volatile("int3"));
  DIES_OF(SIGABRT, abort());
  DIES_OF(SIGKILL, raise(SIGKILL));
  DIES_OF(SIGALRM, ualarm(1000, 0), fibonacci(80));
  return ok();
}
