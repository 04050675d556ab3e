/* coroutines COUNT static|heap|frame: that many take 10 turns each, and then end. Their stacks are
 * static, on the heap, or within the frame of main. */
#include "check.h"
#include <string.h>
#include <ucontext.h>

enum { STACK = 64 << 10, FEW = 4, TURNS = 10 };
static ucontext_t scheduler, *contexts;
static int current, turns;

NOINLINE static void count(void) { turns++; }

NOINLINE static void yield(void) { swapcontext(&contexts[current], &scheduler); }

NOINLINE static void turn(void) {
  yield();
  count();
}

static void body(void) {
  for (int done = 0; done < TURNS; done++)
    turn();
}

NOINLINE static void resumed(void) { __asm__ volatile(""); }

NOINLINE static void resume(void) {
  swapcontext(&scheduler, &contexts[current]);
  resumed();
}

UNSEEN static void prepare(ucontext_t *context, char *stack) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
  context->uc_link = &scheduler;
  makecontext(context, body, 0);
}

int main(int argc, char **argv) {
  static char in_data[FEW * STACK];
  char in_frame[FEW * STACK];
  REQUIRE(argc == 3);
  int coroutines = NUMBER(argv[1]), on_heap = !strcmp(argv[2], "heap");
  REQUIRE(on_heap || coroutines <= FEW);
  char *stacks = !strcmp(argv[2], "frame") ? in_frame : in_data;
  contexts = calloc(coroutines, sizeof *contexts);
  for (int i = 0; i < coroutines; i++)
    prepare(&contexts[i], on_heap ? malloc(STACK) : stacks + i * STACK);
  for (int round = 0; round <= TURNS; round++)
    for (current = 0; current < coroutines; current++)
      resume();
  REQUIRE(turns == coroutines * TURNS);
  puts("ok");
}
