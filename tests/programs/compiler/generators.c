/* Two coroutines that never end start in turn on one stack of 8 KiB, above a guard page. */
#include "check.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD = 64 << 10, STACK = 8 << 10 };
static ucontext_t consumer, producer;
static volatile int value;

NOINLINE static void yield(int next) {
  value = next;
  swapcontext(&producer, &consumer);
}

static void first(void) { yield(1); }
static void second(void) { yield(2); }

int main(void) {
  char *region = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(region + GUARD, STACK, PROT_READ | PROT_WRITE) == 0);
  for (volatile int round = 0; round < 10; round++) {
    getcontext(&producer);
    producer.uc_stack = (stack_t){.ss_sp = region + GUARD, .ss_size = STACK};
    makecontext(&producer, round % 2 ? second : first, 0);
    swapcontext(&consumer, &producer);
    REQUIRE(value == 1 + round % 2);
  }
  puts("ok");
}
