/* A call keeps every register, the flags, the red zone and errno, as -fipa-ra may rely on: when it
 * is the first on its path, and later. So do the ways into and out of its loop. */
#include "../translator/registers.h"

struct state {
  long registers[15], flags, red_zone[15];
  unsigned rounding, padding;
  char x87[16], vectors[32][64];
} before, after;
int has_avx, has_avx512;
void check_call(void);

__asm__(".macro save name; mov %\\name, after + 8 * (value - 0x100)(%rip); .endm\n"
        ".macro low do; .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; \\do \\n; .endr; .endm\n"
        ".macro high do; .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31; \\do \\n; .endr; .endm\n"
        ".macro moves size, move\n"
        "  .macro load_\\size n; \\move before + 272 + 64 * \\n(%rip), %\\size\\n; .endm\n"
        "  .macro save_\\size n; \\move %\\size\\n, after + 272 + 64 * \\n(%rip); .endm\n"
        ".endm\n"
        "moves xmm, movups; moves ymm, vmovups; moves zmm, vmovups\n"
        ".macro vectors do\n"
        "  low \\do\\()_xmm; cmpl $0, has_avx(%rip); je 9f\n"
        "  low \\do\\()_ymm; cmpl $0, has_avx512(%rip); je 9f\n"
        "  low \\do\\()_zmm; high \\do\\()_zmm; 9:\n"
        ".endm\n"
        ".macro copy_red_zone from, to\n"
        "  cld; lea \\from, %rsi; lea \\to, %rdi; mov $15, %ecx; rep movsq\n"
        ".endm\n"
        ".text; .type callee, @function; callee: jmp 1f; 1: jrcxz 1b; ret; .size callee, . - callee\n"
        "begin check_call\n"
        "  vectors load\n"
        "  ldmxcsr before + 248(%rip); fildq before + 256(%rip)\n"
        "  copy_red_zone before+128(%rip), -128(%rsp)\n"
        "  each_register fill\n"
        "  pushq before + 120(%rip); popf\n"
        "  call callee\n"
        "  each_register save\n"
        "  pushf; popq after + 120(%rip)\n"
        "  copy_red_zone -128(%rsp), after+128(%rip)\n"
        "  stmxcsr after + 248(%rip); fistpq after + 256(%rip)\n"
        "  vectors save\n"
        "end check_call\n");

OPAQUE void check_at_depth(int depth, long flags) {
  if (depth > 0) {
    check_at_depth(depth - 1, flags);
    return;
  }
  for (int i = 0; i < (int)sizeof before; i++)
    ((char *)&before)[i] = rand();
  before.flags = flags;
  before.rounding = 0x7f80;
  errno = 1234;
  check_call();
  EQUAL(errno, 1234);
  for (int i = REG_R8; i <= REG_RCX; i++)
    EQUAL(after.registers[i], 0x100 + i);
  EQUAL(after.flags & (ARITHMETIC_FLAGS | DIRECTION), flags);
  EQUAL(after.rounding, before.rounding);
  CHECK(memcmp(after.x87, before.x87, 8) == 0);
  CHECK(memcmp(after.red_zone, before.red_zone, sizeof after.red_zone) == 0);
  for (int i = 0; i < (has_avx512 ? 32 : 16); i++)
    CHECK(memcmp(after.vectors[i], before.vectors[i], 16 << has_avx << has_avx512) == 0);
}

static void *check_all(void *unused) {
  long flags[] = {ARITHMETIC_FLAGS, 0, CARRY, 0x8c0, 0x14 | DIRECTION};
  for (int round = 0; round < 1000; round++)
    check_at_depth(round % 51, flags[round % COUNT(flags)]);
  return NULL;
}

int main(void) {
  has_avx = __builtin_cpu_supports("avx") != 0;
  has_avx512 = __builtin_cpu_supports("avx512f") != 0;
  check_all(NULL);
  join(start(check_all, 0));
  return ok();
}
