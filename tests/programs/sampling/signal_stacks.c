/* Signal stacks that must stay untouched, and handlers that check on which stack they run. */
#include "spin.h"
#include <setjmp.h>
#include <sys/mman.h>

enum { SIZE = 1 << 16, DISARM = 1 << 31 };
static char given[SIZE];
static sigjmp_buf back;
static volatile int handled, expect_given;
static volatile pid_t child = -1;

KEPT void abandoned(void) { SPIN(0.03); }
KEPT void in_handler(void) { SPIN(0.03); }
KEPT void after_jump(void) { SPIN(0.03); }
KEPT void in_child(void) { SPIN(0.03); }

static void use(void *stack, int flags) {
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIZE, .ss_flags = flags}, NULL) == 0);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO}, kept;
  CHECK(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &kept) == 0);
  CHECK(kept.sa_sigaction == handler);
}

static int is_given(void *address) { return (size_t)((char *)address - given) < SIZE; }

static void check_place(int number, siginfo_t *info, void *context) {
  stack_t now;
  CHECK(info->si_signo == number && sigaltstack(NULL, &now) == 0);
  CHECK(is_given(&now) == expect_given && is_given(context) == expect_given);
  CHECK(now.ss_flags == (expect_given ? SS_ONSTACK : SS_DISABLE));
  CHECK(((ucontext_t *)context)->uc_stack.ss_sp == (expect_given ? given : NULL));
  CHECK(!expect_given || (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == -1 && errno == EPERM));
  handled++;
}

static void nest(int number, siginfo_t *info, void *context) {
  in_handler();
  raise(SIGUSR2);
  check_place(number, info, context);
}

static void deep(int number, siginfo_t *info, void *context) {
  volatile char room[2 << 20];
  for (size_t at = sizeof room; at > 0; at -= 1024)
    room[at - 1] = 1;
  nest(number, info, context);
}

static void jump(int number, siginfo_t *info, void *context) { siglongjmp(back, 1); }

static void split(int number, siginfo_t *info, void *context) {
  child = fork();
  check_place(number, info, context);
}

static void disarmed(int number, siginfo_t *info, void *context) {
  stack_t now;
  CHECK(sigaltstack(NULL, &now) == 0 && is_given(&now) && now.ss_flags == SS_DISABLE);
  handled++;
}

static void run(void (*handler)(int, siginfo_t *, void *)) {
  handle(SIGUSR1, handler);
  raise(SIGUSR1);
}

static void stays_untouched(void (*work)(void)) {
  memset(given, 7, SIZE);
  work();
  for (int at = 0; at < SIZE; at++)
    CHECK(given[at] == 7);
}

static void *all(void *unused) {
  handled = expect_given = 0;
  run(deep);

  void *gone = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  use(gone, 0);
  munmap(gone, SIZE);
  abandoned();
  use(given, 0);
  stays_untouched(abandoned);

  expect_given = 1;
  run(nest);
  if (!sigsetjmp(back, 1))
    run(jump);
  stays_untouched(after_jump);

  run(split);
  if (child == 0) {
    stays_untouched(in_child);
    run(check_place);
    _exit(0);
  }
  await_success(child);

  use(given, DISARM);
  run(disarmed);
  stays_untouched(abandoned);
  CHECK(handled == 6);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  handle(SIGUSR2, check_place);
  all(NULL);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 4 << 20);
  CHECK(pthread_create(&thread, &attributes, all, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
