/* Prints how many bytes of its stack a coroutine has used for a malloc and a free. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { UNTOUCHED = 0x55 };
static char stack[1 << 16];
static void *volatile block;

static void coroutine(void) { free(block = malloc(10)); }

int main(void) {
  ucontext_t outside, inside;
  size_t unused = 0;
  free(block = malloc(1));
  memset(stack, UNTOUCHED, sizeof stack);
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inside.uc_link = &outside;
  makecontext(&inside, coroutine, 0);
  swapcontext(&outside, &inside);
  while (stack[unused] == UNTOUCHED) unused++;
  return printf("%zu\n", sizeof stack - unused) < 0;
}
