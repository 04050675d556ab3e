/* Signal handlers on the thread's stack and on their own, which return or jump out. */
#include "check.h"
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf landing;
static volatile int handled;

NOINLINE static void note(void) { handled++; }
static void returning(int signal) { note(); }
static void jumping(int signal) { siglongjmp(landing, 1); }

NOINLINE static void after(void) { __asm__ volatile(""); }

NOINLINE static void interrupted(int signal) {
  raise(signal);
  after();
}

int main(int argc, char **argv) {
  static char alternate[1 << 17];
  int flags = argc > 1 ? SA_ONSTACK : 0;
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = returning, .sa_flags = flags}, NULL);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = jumping, .sa_flags = flags}, NULL);
  for (volatile int round = 0; round < 10; round++) {
    interrupted(SIGUSR1);
    if (!sigsetjmp(landing, 1))
      interrupted(SIGUSR2);
    after();
  }
  REQUIRE(handled == 10);
  puts("ok");
}
