/* Two stacks take turns with frames open on both, and one of them moves to another thread. */
#include "check.h"

enum { STACK = 16 * PAGE };
static ucontext_t consumer, producer;
static int value;

OPAQUE static void give(int depth) {
  if (depth > 0)
    give(depth - 1);
  value++;
  tick();
  swapcontext(&producer, &consumer);
}

static void produce(void) {
  for (;;)
    give(7);
}

static void *take_100(void *first) {
  for (int i = 1; i <= 100; i++) {
    swapcontext(&consumer, &producer);
    EQUAL(value, (long)first + i);
  }
  return NULL;
}

int main(void) {
  getcontext(&producer);
  producer.uc_stack = (stack_t){guarded(STACK, PROT_READ | PROT_WRITE), 0, STACK};
  makecontext(&producer, produce, 0);
  take_100(0);
  join(start(take_100, 100));
  take_100((void *)200);
  return ok();
}
