/* `syscall` leaves the next instruction's address in RCX and the flags in R11, and keeps the
 * arguments: for calls that a translator passes on, and for those that it takes over. */
#include "registers.h"

OPAQUE static void check(long number, long first, long second, long third, long fourth) {
  long rdi = first, rsi = second, rdx = third, rcx, next;
  register long r10 __asm__("r10") = fourth, r11 __asm__("r11");
  __asm__ volatile("lea -128(%%rsp), %%rsp; push $0x8d7; popf; lea 128(%%rsp), %%rsp\n"
                   "syscall; 1: lea 1b(%%rip), %[next]"
                   : "+a"(number), "+D"(rdi), "+S"(rsi), "+d"(rdx), "+r"(r10), "=c"(rcx),
                     "=r"(r11), [next] "=b"(next)::"memory");
  long flags = r11, kept = r10;
  CHECK(number >= 0);
  EQUAL(rcx, next);
  EQUAL(flags & ARITHMETIC_FLAGS, ARITHMETIC_FLAGS);
  CHECK(rdi == first && rsi == second && rdx == third && kept == fourth);
}

int main(void) {
  long page = (long)guarded(PAGE, PROT_READ | PROT_WRITE);
  check(SYS_getpid, 1, 2, 3, 4);
  check(SYS_rt_sigaction, SIGUSR1, page, page + 64, 8);
  check(SYS_rt_sigprocmask, SIG_BLOCK, page, page + 64, 8);
  check(SYS_sigaltstack, 0, page, 3, 4);
  check(SYS_mprotect, page, PAGE, PROT_READ | PROT_EXEC, 4);
  check(SYS_munmap, page, PAGE, 3, 4);
  return ok();
}
