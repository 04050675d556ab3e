/* Every kind of branch keeps the registers, flags, vector registers and red zone: the first time,
 * when its target is new, and later. */
#include "registers.h"

struct state {
  long registers[15], flags, red_zone[14];
  char vectors[16][32];
} before, after;
int has_avx;
extern struct {
  const char *name;
  void (*run)(void);
} branches[], branches_end[];

/* Calls may use the top two words of the red zone. */
__asm__(".macro save name; mov %\\name, after + 8 * (value - 0x100)(%rip); .endm\n"
        ".macro each_vector do; .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; \\do \\n; .endr; .endm\n"
        ".macro load_sse n; movups before + 240 + 32 * \\n(%rip), %xmm\\n; .endm\n"
        ".macro load_avx n; vmovups before + 240 + 32 * \\n(%rip), %ymm\\n; .endm\n"
        ".macro save_sse n; movups %xmm\\n, after + 240 + 32 * \\n(%rip); .endm\n"
        ".macro save_avx n; vmovups %ymm\\n, after + 240 + 32 * \\n(%rip); .endm\n"
        ".macro vectors sse, avx\n"
        "  each_vector \\sse; cmpl $0, has_avx(%rip); je 9f; each_vector \\avx; 9:\n"
        ".endm\n"
        ".macro copy_red_zone from, to\n"
        "  cld; lea \\from, %rsi; lea \\to, %rdi; mov $14, %ecx; rep movsq\n"
        ".endm\n"
        ".data; .balign 8; branches:\n"
        ".macro case name, code\n"
        "  begin \\name\n"
        "  vectors load_sse, load_avx\n"
        "  copy_red_zone before+128(%rip), -128(%rsp)\n"
        "  each_register fill\n"
        "  pushq before + 120(%rip); popf\n"
        "  \\code\n"
        "  1: each_register save\n"
        "  pushf; popq after + 120(%rip)\n"
        "  copy_red_zone -128(%rsp), after+128(%rip)\n"
        "  vectors save_sse, save_avx\n"
        "  end \\name\n"
        "  .section .rodata; 8: .asciz \"\\name\"\n"
        "  .data; .quad 8b, \\name\n"
        ".endm\n"
        ".macro pointer target; .data 1; 7: .quad \\target; .text; .endm\n"
        "case short_jump, \"jmp 1f; hlt\"\n"
        "case near_jump, \"jmp 1f; .fill 300, 1, 0xf4\"\n"
        "case conditions, \".irp c, o,no,b,ae,e,ne,be,a,s,ns,p,np,l,ge,le,g; j\\c 2f; nop; 2:; .endr\"\n"
        "case counted_loop, \"mov $5, %ecx; 2: loop 2b; jrcxz 3f; hlt; 3: mov $0x10e, %ecx\"\n"
        "case loop_on_flag, \"mov $5, %ecx; 2: loope 2b; mov $5, %ecx; 3: loopne 3b; mov $0x10e, %ecx\"\n"
        "case short_counter, \"movabs $1 << 32, %rcx; jecxz 2f; hlt; 2: mov $0x10e, %ecx\"\n"
        "case jump_by_rax, \"lea 2f(%rip), %rax; jmp *%rax; 2: mov $0x10d, %eax\"\n"
        "case jump_by_rcx, \"lea 2f(%rip), %rcx; notrack jmp *%rcx; 2: mov $0x10e, %ecx\"\n"
        "case jump_by_memory, \"pointer 1f; jmp *7b(%rip)\"\n"
        "case jump_by_table, \"pointer 2f; lea 7b - 8 * 0x10e(%rip), %rax; jmp *(%rax, %rcx, 8); 2: mov $0x10d, %eax\"\n"
        "case jump_by_red_zone, \"pointer 1f; pushq 7b(%rip); lea 8(%rsp), %rsp; jmp *-8(%rsp)\"\n"
        "case direct_call, \"call 2f; jmp 1f; 2: ret\"\n"
        "case prefixed, \"bnd call 2f; bnd jmp 1f; 2: endbr64; rep ret\"\n"
        "case call_by_rax, \"lea 2f(%rip), %rax; call *%rax; jmp 1f; 2: mov $0x10d, %eax; ret\"\n"
        "case call_by_memory, \"pointer 2f; call *7b(%rip); jmp 1f; 2: ret\"\n"
        "case call_by_stack, \"pointer 2f; pushq 7b(%rip); call *(%rsp); jmp 1f; 2: ret $8\"\n"
        "case call_by_red_zone, \"pointer 2f; pushq 7b(%rip); lea 8(%rsp), %rsp; call *-8(%rsp); jmp 1f; 2: ret\"\n"
        "case call_by_thread_local, \"lea 2f(%rip), %rax; mov %rax, %fs:slot@tpoff; call *%fs:slot@tpoff; jmp 1f; 2: mov $0x10d, %eax; ret\"\n"
        "case call_for_address, \"call 2f; 2: pop %rax; lea 1f - 2b(%rax), %rax; push %rax; mov $0x10d, %eax; ret\"\n"
        "case return_as_jump, \"pointer 1f; pushq 7b(%rip); ret\"\n"
        "case return_elsewhere, \"pointer 1f; call 2f; hlt; 2: pushq 7b(%rip); popq (%rsp); ret\"\n"
        "case shift_by_zero, \"mov $0, %ecx; jmp 2f; 2: shl %cl, %rax; shl $0, %rbx; mov $0x10e, %ecx\"\n"
        "case empty_compare, \"mov $0, %ecx; jmp 2f; 2: repe cmpsb; mov $0x10e, %ecx\"\n"
        "case system_call, \"mov $39, %eax; syscall; mov $0x10d, %eax; mov $0x103, %r11d; mov $0x10e, %ecx\"\n"
        ".data; branches_end: .text\n");

__thread long slot;

int main(void) {
  has_avx = __builtin_cpu_supports("avx");
  long flags[] = {ARITHMETIC_FLAGS | DIRECTION, 0, CARRY, 0x8c0, 0x14};
  for (int round = 0; round < 100; round++) {
    for (__auto_type branch = branches; branch < branches_end; branch++) {
      for (int i = 0; i < (int)sizeof before; i++)
        ((char *)&before)[i] = rand();
      before.flags = flags[round % COUNT(flags)];
      if (round == 0)
        dprintf(1, "%s\n", branch->name);
      branch->run();
      for (int i = REG_R8; i <= REG_RCX; i++)
        EQUAL(after.registers[i], 0x100 + i);
      EQUAL(after.flags & (ARITHMETIC_FLAGS | DIRECTION), before.flags);
      CHECK(memcmp(after.red_zone, before.red_zone, sizeof after.red_zone) == 0);
      for (int i = 0; i < 16; i++)
        CHECK(memcmp(after.vectors[i], before.vectors[i], has_avx ? 32 : 16) == 0);
    }
  }
  return ok();
}
