/* Samples fall among timer signals, on threads with and without an alternate stack, while others
 * come and go, the C library signals all of them, and children are made in every way. */
#include "spin.h"
#include <spawn.h>

static volatile int signals;

static void note(int number, siginfo_t *info, void *context) {
  __atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
  EQUAL(fibonacci(5), 5);
  tick();
}

/* The upper half of a register lives through a call, which the compiler may arrange. */
OPAQUE static void nothing(void) {}

__attribute__((target("avx"))) OPAQUE static void keep_vector(void) {
  long before[4] = {1, 2, 3, 4}, after[4];
  __asm__ volatile("vmovdqu %0, %%ymm9" ::"m"(before) : "xmm9");
  for (int i = 0; i < 50; i++)
    nothing();
  __asm__ volatile("vmovdqu %%ymm9, %0" : "=m"(after));
  CHECK(memcmp(before, after, sizeof before) == 0);
}

OPAQUE static void work(double seconds) {
  FOR_SECONDS(seconds) {
    EQUAL(fibonacci(14), 377);
    if (__builtin_cpu_supports("avx"))
      keep_vector();
    tick();
  }
}

static void *body(void *has_stack) {
  if (has_stack)
    use_alternate_stack();
  work(0.1);
  return NULL;
}

OPAQUE static int in_forked_child(void) {
  work(0.1);
  return 3;
}

OPAQUE static int after_exec(void) {
  work(0.1);
  return 4;
}

int main(int count, char **words) {
  char *again[] = {words[0], "again", NULL};
  if (count > 1)
    return after_exec();
  handle(SIGALRM, note, SA_ONSTACK | SA_RESTART);
  storm(500);
  for (int round = 0; round < 3; round++) {
    pthread_t first = start(body, 0), second = start(body, 1);
    work(0.02);
    CHECK(setuid(getuid()) == 0);
    pid_t child;
    if (round == 0 && (child = fork()) == 0)
      _exit(in_forked_child());
    if (round == 1 && (child = vfork()) == 0)
      _exit(execv(again[0], again));
    if (round == 2)
      EQUAL(posix_spawn(&child, again[0], NULL, NULL, again, environ), 0);
    EQUAL(ending(child), round == 0 ? 3 : 4);
    join(first);
    join(second);
  }
  storm(0);
  CHECK(signals > 0);
  return ok();
}
