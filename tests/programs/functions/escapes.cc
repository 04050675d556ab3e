// Leaves frames without a return, 10 times each way and always from the same place.
#include <csetjmp>
#include <csignal>
#include <ucontext.h>

#define OPAQUE extern "C" __attribute__((noipa))
#define NO_TAIL_CALL __asm__ volatile("")
#define TEN_TIMES for (volatile int round = 0; round < 10; round = round + 1)

static sigjmp_buf back;
static void *builtin_back[5];
static ucontext_t outside, inside;
static char elsewhere[1 << 16], alternate[1 << 16];

OPAQUE void after() {}
OPAQUE void cleans_up() {}
struct Guard {
  ~Guard() { cleans_up(); }
};

OPAQUE void throws() { throw 1; }
OPAQUE void guarded() {
  Guard guard;
  throws();
}
OPAQUE void jumps() { siglongjmp(back, 1); }
OPAQUE void jumps_inline() { __builtin_longjmp(builtin_back, 1); }

OPAQUE void handled(int) {
  after();
  NO_TAIL_CALL;
}
OPAQUE void jumps_from_handler(int) { siglongjmp(back, 1); }
OPAQUE void raises(int number) {
  raise(number);
  after();
  NO_TAIL_CALL;
}

OPAQUE void gives() {
  swapcontext(&inside, &outside);
  NO_TAIL_CALL;
}
OPAQUE void takes() {
  swapcontext(&outside, &inside);
  after();
  NO_TAIL_CALL;
}
OPAQUE void coroutine() {
  for (;;)
    gives();
}

// With an argument, handlers run on the alternate stack, and the coroutine's stack is a local array.
int main(int count, char **) {
  char local[sizeof elsewhere];
  stack_t signal_stack = {alternate, 0, sizeof alternate};
  sigaltstack(&signal_stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = count > 1 ? SA_ONSTACK : 0;
  action.sa_handler = handled;
  sigaction(SIGUSR1, &action, nullptr);
  action.sa_handler = jumps_from_handler;
  sigaction(SIGUSR2, &action, nullptr);
  getcontext(&inside);
  inside.uc_stack = {count > 1 ? local : elsewhere, 0, sizeof local};
  makecontext(&inside, coroutine, 0);

  TEN_TIMES try { guarded(); } catch (int) {}
  TEN_TIMES if (!sigsetjmp(back, 1)) jumps();
  TEN_TIMES if (!__builtin_setjmp(builtin_back)) jumps_inline();
  TEN_TIMES raises(SIGUSR1);
  TEN_TIMES if (!sigsetjmp(back, 1)) raises(SIGUSR2);
  TEN_TIMES takes();
  after();
}
