/* Works with no room for a signal's frame on its stacks, each of which ends at a guard page.
   With an argument, its signal stack is too small for any signal. */
#include "spin.h"
#include <alloca.h>
#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

static char *guarded(size_t bytes) {
  char *start = mmap(NULL, bytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start, 4096, PROT_NONE);
  return start + 4096;
}

KEPT void cramped(void) { SPIN(0.06); }

KEPT void near_the_end(char *end) {
  volatile char *taken = alloca((char *)__builtin_frame_address(0) - end - 512);
  taken[0] = 0;
  cramped();
  taken[0] = 1;
}

static void *thread(void *end) {
  near_the_end(end);
  return NULL;
}

static char *signal_stack;
static void handler(int signal) {
  (void)signal;
  near_the_end(signal_stack);
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1) {
    sigaltstack(&(stack_t){.ss_sp = guarded(4096), .ss_size = 2048}, NULL);
    cramped();
    return 0;
  }
  pthread_t id;
  pthread_attr_t attributes;
  char *stack = guarded(PTHREAD_STACK_MIN);
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, PTHREAD_STACK_MIN);
  CHECK(pthread_create(&id, &attributes, thread, stack) == 0 && pthread_join(id, NULL) == 0);

  static ucontext_t home, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = guarded(4096), .ss_size = 768};
  coroutine.uc_link = &home;
  makecontext(&coroutine, cramped, 0);
  swapcontext(&home, &coroutine);

  signal_stack = guarded(8192);
  CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = 8192}, NULL) == 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
}
