/* Wherever a timer signal lands in a loop of every kind of branch, the handler sees one of the
 * program's instructions, with the registers, flags and stack that belong to it. */
#include "registers.h"

void spin(void);
extern char first[], last[], leaf[], leaf_end[], resume[], after_direct[], after_indirect[];

__asm__("begin spin; push $0x8d7; popf\n"
        "first: call leaf\n"
        "after_direct: call *to_leaf(%rip)\n"
        "after_indirect: jmp *to_next(%rip); hlt\n"
        "next: jnc resume; jo 1f; hlt\n"
        "1: jrcxz 2f; mov %rax, scratch(%rip); jmp 3f\n"
        "2: hlt\n"
        "3: jz first\n"
        "last: hlt\n"
        "leaf: nop; ret\n"
        "leaf_end: resume: end spin\n"
        ".data; to_leaf: .quad leaf; to_next: .quad next; scratch: .quad 0; .text\n");

static volatile int signals;

static void inspect(int number, siginfo_t *info, void *context) {
  extern char __executable_start[], etext[];
  char *pc = (char *)REGISTER(context, RIP), **stack = (char **)REGISTER(context, RSP);
  if (pc >= leaf && pc < leaf_end) {
    EQUAL(stack, stack_pointer - 8);
    CHECK(*stack == after_direct || *stack == after_indirect);
  } else if (pc >= first && pc < last) {
    EQUAL(stack, stack_pointer);
  } else {
    CHECK(signals == 0 || (pc >= __executable_start && pc < etext));
    return;
  }
  check_registers(context);
  EQUAL(REGISTER(context, EFL) & ARITHMETIC_FLAGS, ARITHMETIC_FLAGS);
  if (++signals == 4000) {
    REGISTER(context, RIP) = (long)resume;
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGALRM);
  }
}

int main(void) {
  handle(SIGALRM, inspect, 0);
  storm(100);
  spin();
  EQUAL(signals, 4000);
  return ok();
}
