/* One rank calls MPI from two stacks in turn. The second lies between pages that cannot be read. */
#include "quiet_call.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, STACK = 32 * PAGE };
static ucontext_t consumer, producer;

__attribute__((noinline)) static void give(void) {
  QUIET_CALL();
  swapcontext(&producer, &consumer);
}

static void produce(void) {
  for (;;)
    give();
}

int main(void) {
  START(1);
  char *region = mmap(NULL, STACK + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(region + PAGE, STACK, PROT_READ | PROT_WRITE) == 0);
  getcontext(&producer);
  producer.uc_stack = (stack_t){.ss_sp = region + PAGE, .ss_size = STACK};
  makecontext(&producer, produce, 0);
  for (int i = 0; i < 100; i++) {
    swapcontext(&consumer, &producer);
    QUIET_CALL();
  }
  FINISH();
}
