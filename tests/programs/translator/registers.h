/* For assembly in which each register holds a known value: 0x100 plus its index in `gregs`. */
#include "check.h"

__asm__(".macro each_register do\n"
        "  .set value, 0x100\n"
        "  .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx\n"
        "    \\do \\name\n"
        "    .set value, value + 1\n"
        "  .endr\n"
        ".endm\n"
        ".macro fill name; mov $value, %\\name; .endm\n"
        ".macro begin function\n"
        "  .text; .type \\function, @function\n"
        "  \\function:\n"
        "  .irp name, rbx, rbp, r12, r13, r14, r15; push %\\name; .endr\n"
        "  mov %rsp, stack_pointer(%rip)\n"
        "  each_register fill\n"
        ".endm\n"
        ".macro end function\n"
        "  mov stack_pointer(%rip), %rsp\n"
        "  .irp name, r15, r14, r13, r12, rbp, rbx; pop %\\name; .endr\n"
        "  ret\n"
        "  .size \\function, . - \\function\n"
        ".endm\n");

/* RSP after the latest `begin`. */
long stack_pointer;

enum { CARRY = 1, DIRECTION = 0x400, ARITHMETIC_FLAGS = 0x8d5 };

static inline void check_registers(const ucontext_t *context) {
  for (int i = REG_R8; i <= REG_RCX; i++)
    EQUAL(context->uc_mcontext.gregs[i], 0x100 + i);
}
