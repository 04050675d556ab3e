/* Each kind of fault and trap shows the handler the program's own PC, registers and flags. */
#include "registers.h"

struct fault {
  const char *name;
  void (*run)(void);
  char *pc, *resume;
  long signal;
  char *address;
  long pushed;
};
extern struct fault faults[], faults_end[];

/* In each case, label 1 is the instruction and label 2 follows it. */
__asm__(".section .rodata; constant: .quad 0\n"
        ".data; .balign 8; nowhere: .quad 0x20; data: .quad 0xc3; to_data: .quad data; faults:\n"
        ".macro case name, signal, pc, address, pushed, instruction, before=nop\n"
        "  begin \\name\n"
        "  push $0x8d7; popf\n"
        "  \\before\n"
        "  1: \\instruction\n"
        "  2: end \\name\n"
        "  .section .rodata; 3: .asciz \"\\name\"\n"
        "  .data; .quad 3b, \\name, \\pc, 2b, \\signal, \\address, \\pushed\n"
        ".endm\n"
        "case load,          11, 1b,   0x10d,    0, \"mov (%rax), %rbx\"\n"
        "case load_and_add,  11, 1b,   0x10e,    0, \"add (%rcx), %rax\"\n"
        "case store,         11, 1b,   constant, 0, \"mov %rax, constant(%rip)\"\n"
        "case copy_string,   11, 1b,   0x109,    0, \"rep lodsb\"\n"
        "case call_through,  11, 1b,   0x10d,    0, \"call *(%rax)\"\n"
        "case jump_through,  11, 1b,   0x10e,    0, \"jmp *(%rcx)\"\n"
        "case call_unmapped, 11, 0x10d, 0x10d,   8, \"call *%rax\"\n"
        "case jump_unmapped, 11, 0x20, 0x20,     0, \"jmp *nowhere(%rip)\"\n"
        "case jump_to_null,  11, 0,    0,        0, \"jmp *constant(%rip)\"\n"
        "case ret_unmapped,  11, 0x10b, 0x10b,   0, ret, \"push %rbx\"\n"
        "case call_data,     11, data, data,     8, \"call *to_data(%rip)\"\n"
        "case jump_to_data,  11, data, data,     0, \"jmp data\"\n"
        "case privileged,    11, 1b,   0,        0, hlt\n"
        "case misaligned,    11, 1b,   0,        0, \"movaps 1(%rsp), %xmm0\"\n"
        "case divide,         8, 1b,   1b,       0, \"divq constant(%rip)\"\n"
        "case illegal,        4, 1b,   1b,       0, ud2\n"
        "case breakpoint,     5, 2b,   0,        0, int3\n"
        ".data; faults_end: .text\n");

static siginfo_t seen;
static ucontext_t state;
static struct fault *current;

static void note(int number, siginfo_t *info, void *context) {
  seen = *info;
  state.uc_mcontext = ((ucontext_t *)context)->uc_mcontext;
  REGISTER(context, RIP) = (long)current->resume;
  tick();
}

int main(void) {
  handle(SIGSEGV, note, 0);
  handle(SIGFPE, note, 0);
  handle(SIGILL, note, 0);
  handle(SIGTRAP, note, 0);
  for (int round = 0; round < 2; round++) {
    for (current = faults; current < faults_end; current++) {
      seen.si_signo = 0;
      dprintf(1, "%s", current->name);
      current->run();
      EQUAL(seen.si_signo, current->signal);
      EQUAL(seen.si_addr, current->address);
      EQUAL(REGISTER(&state, RIP), current->pc);
      EQUAL(REGISTER(&state, RSP), stack_pointer - current->pushed);
      EQUAL(REGISTER(&state, EFL) & ARITHMETIC_FLAGS, ARITHMETIC_FLAGS);
      check_registers(&state);
      dprintf(1, ": code %d\n", seen.si_code);
    }
  }
  return ok();
}
