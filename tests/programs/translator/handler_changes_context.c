/* A handler sets the PC, registers, flags, a vector register and the mask. */
#include "registers.h"

void trap(void);
extern char elsewhere[];
long saved[15], saved_flags, saved_vector;

__asm__(".macro save name; mov %\\name, saved + 8 * (value - 0x100)(%rip); .endm\n"
        "begin trap; movq %rax, %xmm3; clc; ud2; hlt\n"
        "elsewhere: each_register save\n"
        "pushf; popq saved_flags(%rip); movq %xmm3, saved_vector(%rip); end trap\n");

static void change(int number, siginfo_t *info, void *pointer) {
  ucontext_t *context = pointer;
  for (int i = REG_R8; i <= REG_RCX; i++)
    context->uc_mcontext.gregs[i] = -i;
  REGISTER(context, RIP) = (long)elsewhere;
  REGISTER(context, EFL) |= CARRY;
  EQUAL(context->uc_mcontext.fpregs->_xmm[3].element[0], 0x100 + REG_RAX);
  context->uc_mcontext.fpregs->_xmm[3].element[0] = 77;
  sigaddset(&context->uc_sigmask, SIGUSR1);
}

int main(void) {
  handle(SIGILL, change, 0);
  trap();
  for (int i = REG_R8; i <= REG_RCX; i++)
    EQUAL(saved[i], -i);
  CHECK(saved_flags & CARRY);
  EQUAL(saved_vector, 77);
  CHECK(is_blocked(SIGUSR1) && !is_blocked(SIGILL));
  return ok();
}
