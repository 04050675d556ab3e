/* The kernel's answers about handlers and the alternate stack are what the program set. */
#include "check.h"

struct kernel_action {
  void *handler;
  long flags;
  void *restorer;
  long mask;
};

enum { RESTORER = 0x4000000 };
int restored;
void restore(void);
__asm__(".text; restore: incl restored(%rip); mov $15, %eax; syscall\n");

static void plain(int number) {
  char here;
  stack_t stack;
  sigaltstack(NULL, &stack);
  CHECK(stack.ss_flags != SS_ONSTACK && (size_t)(&here - (char *)stack.ss_sp) >= stack.ss_size);
  EQUAL(__builtin_return_address(0), restore);
}

static long set(int number, const void *new, void *old, long size) {
  return syscall(SYS_rt_sigaction, number, new, old, size) ? errno : 0;
}

int main(void) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  EQUAL(stack.ss_flags, SS_DISABLE);
  stack_t own = use_alternate_stack();
  sigaltstack(NULL, &stack);
  CHECK(stack.ss_sp == own.ss_sp && stack.ss_size == own.ss_size && stack.ss_flags == 0);

  struct kernel_action new = {plain, RESTORER | SA_RESTART, restore, 1 << (SIGHUP - 1)}, old;
  for (int number = 1; number <= 64; number++) {
    /* Samples come by this one, which the C library keeps from programs. */
    if (number == 33)
      continue;
    if (number == SIGKILL || number == SIGSTOP) {
      EQUAL(set(number, &new, NULL, 8), EINVAL);
      continue;
    }
    EQUAL(set(number, &new, &old, 8), 0);
    CHECK(old.handler == SIG_DFL || old.handler == SIG_IGN);
    EQUAL(set(number, NULL, &old, 8), 0);
    CHECK(memcmp(&old, &new, sizeof old) == 0);
    tgkill(getpid(), gettid(), number);
  }
  EQUAL(restored, 61);

  new.mask = -1;
  set(SIGUSR1, &new, NULL, 8);
  set(SIGUSR1, NULL, &old, 8);
  EQUAL(old.mask, ~(1L << (SIGKILL - 1) | 1L << (SIGSTOP - 1)));
  EQUAL(set(0, &new, NULL, 8), EINVAL);
  EQUAL(set(65, NULL, &old, 8), EINVAL);
  EQUAL(set(SIGUSR1, &new, NULL, 4), EINVAL);
  EQUAL(set(SIGUSR1, (void *)8, NULL, 8), EFAULT);
  EQUAL(set(SIGUSR1, NULL, (void *)8, 8), EFAULT);
  return ok();
}
