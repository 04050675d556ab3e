/* Operands relative to RIP reach 2 GiB in both directions, so no one place is near them all. */
#include "check.h"

#define REACH 0x7fff0000L

/* Copies a function whose first instruction has a displacement at `field`, then calls it. */
static long run(char *code, const char *bytes, int size, int field, int length, long *operand) {
  EQUAL(mprotect(code, PAGE, PROT_READ | PROT_WRITE), 0);
  memcpy(code, bytes, size);
  memcpy(code + field, &(int){(char *)operand - (code + length)}, 4);
  EQUAL(mprotect(code, PAGE, PROT_READ | PROT_EXEC), 0);
  return ((long (*)(long))code)(5);
}

#define RUN(bytes, field, length) run(code, bytes, sizeof bytes - 1, field, length, operand)

OPAQUE static long twice(long value) { return 2 * value; }

int main(void) {
  char *code = guarded(2 * REACH + PAGE, PROT_NONE) + REACH;
  for (int side = -1; side <= 1; side += 2) {
    long *operand = (long *)(code + side * REACH);
    EQUAL(mprotect(operand, PAGE, PROT_READ | PROT_WRITE), 0);
    EQUAL(RUN("\x48\x8d\x05....\xc3", 3, 7), operand); /* lea m, %rax */
    RUN("\x48\xc7\x05....\x07\0\0\0\xc3", 3, 11);      /* movq $7, m */
    RUN("\xf0\x48\x01\x3d....\xc3", 4, 8);             /* lock add %rdi, m */
    EQUAL(RUN("\x48\x8b\x05....\xc3", 3, 7), 12);      /* mov m, %rax */
    EQUAL(RUN("\xff\x35....\x58\xc3", 2, 6), 12);      /* push m; pop %rax */
    /* movq m, %xmm0; movq %xmm0, %rax */
    EQUAL(RUN("\xf3\x0f\x7e\x05....\x66\x48\x0f\x7e\xc0\xc3", 4, 8), 12);
    /* mov m, %ah; movzbl %ah, %eax */
    EQUAL(RUN("\x8a\x25....\x0f\xb6\xc4\xc3", 2, 6), 12);
    /* mov %edi, %eax; mulq m */
    EQUAL(RUN("\x89\xf8\x48\xf7\x25....\xc3", 5, 9), 60);
    *operand = (long)twice;
    EQUAL(RUN("\xff\x25....", 2, 6), 10);     /* jmp *m */
    EQUAL(RUN("\xff\x15....\xc3", 2, 6), 10); /* call *m */
  }
  return ok();
}
