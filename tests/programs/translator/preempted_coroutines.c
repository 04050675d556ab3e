/* A timer's handler switches stacks, so handlers return in another order than they began. */
#include "check.h"

enum { TASKS = 3, STACK = 32 * PAGE };
static ucontext_t tasks[TASKS];
static volatile int current, switches, rounds[TASKS];

static void preempt(int number, siginfo_t *info, void *context) {
  int from = current;
  current = (from + 1) % TASKS;
  switches++;
  swapcontext(&tasks[from], &tasks[current]);
}

static void task(int number) {
  mask(SIG_UNBLOCK, SIGALRM);
  while (number > 0 || switches < 1500) {
    EQUAL(fibonacci(10 + number), ((int[]){55, 89, 144})[number]);
    rounds[number]++;
  }
  mask(SIG_BLOCK, SIGALRM);
}

int main(void) {
  mask(SIG_BLOCK, SIGALRM);
  for (int i = 1; i < TASKS; i++) {
    getcontext(&tasks[i]);
    tasks[i].uc_stack = (stack_t){guarded(STACK, PROT_READ | PROT_WRITE), 0, STACK};
    makecontext(&tasks[i], (void (*)(void))task, 1, i);
  }
  handle(SIGALRM, preempt, 0);
  storm(200);
  task(0);
  CHECK(rounds[0] && rounds[1] && rounds[2]);
  return ok();
}
