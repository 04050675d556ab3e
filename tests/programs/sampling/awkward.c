/* Spends its time where unwinding is hardest: argv[1] says where. */
#include "spin.h"

KEPT int leaf(int n) { return n + 1; }

/* Nearly all prologue and epilogue. */
KEPT int saves(int n) {
  __asm__ volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15");
  return leaf(n) + 1;
}

KEPT void touch(char *first, char *second) { *first = *second = 0; }

/* For some instructions, only r10 knows where its frame is. */
KEPT int realigns(int n) {
  char aligned[64] __attribute__((aligned(64))), sized[n % 8 + 1];
  touch(aligned, sized);
  return saves(n) + 1;
}

KEPT void mixture(void) {
  struct timespec now;
  for (double end = cpu_s() + 0.15; cpu_s() < end;)
    for (int i = 0; i < 5000; i++) {
      realigns(i);
      leaf(labs(i)); /* through the PLT */
      if (i % 8 == 0)
        clock_gettime(CLOCK_MONOTONIC, &now); /* in the vDSO */
    }
}

static void handler(int signal) {
  mixture();
  leaf(signal);
}

/* The first has no rules, and a frame pointer that looks right. The second's rules lead to memory
   that is not there. */
void no_rules(long turns), wrong_rules(long turns);
__asm__(".text\n"
        ".type no_rules, @function\n"
        "no_rules: push %rbp; mov %rsp, %rbp\n"
        "1: dec %rdi; jnz 1b; pop %rbp; ret\n"
        ".size no_rules, . - no_rules\n"
        ".type wrong_rules, @function\n"
        "wrong_rules: .cfi_startproc; .cfi_def_cfa_offset 0x7ffffff0\n"
        "1: dec %rdi; jnz 1b; ret; .cfi_endproc\n"
        ".size wrong_rules, . - wrong_rules\n");

int main(int argc, char **argv) {
  CHECK(argc == 2);
  if (strcmp(argv[1], "rules") == 0) {
    mixture();
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
  } else {
    for (double end = cpu_s() + 0.1; cpu_s() < end;)
      no_rules(8000000);
    for (double end = cpu_s() + 0.1; cpu_s() < end;)
      wrong_rules(8000000);
  }
  return 0;
}
