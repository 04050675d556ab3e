/* New code runs on the smallest stack that a thread may have, and on one of 256 bytes. */
#include "check.h"
#include <limits.h>

static void *body(void *unused) {
  char text[32];
  snprintf(text, sizeof text, "%d", 6765);
  tick();
  return (void *)(fibonacci(20) - atol(text));
}

static void cramped(void) {
  tick();
  __asm__ volatile("mov %0, %%eax; syscall" ::"i"(SYS_getpid) : "rax", "rcx", "r11");
}

int main(void) {
  static ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = (stack_t){guarded(PAGE, PROT_READ | PROT_WRITE), 0, 256};
  inside.uc_link = &outside;
  makecontext(&inside, cramped, 0);
  swapcontext(&outside, &inside);

  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  EQUAL(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN), 0);
  EQUAL(pthread_create(&thread, &small, body, NULL), 0);
  EQUAL(join(thread), 0);
  return ok();
}
