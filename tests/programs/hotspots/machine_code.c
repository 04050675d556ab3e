/* Known CPU times on a function's very first instruction, and in generated code. */
#include "burn.h"
#include <string.h>
#include <sys/mman.h>

/* The fourth argument is the register that `loop` counts down. */
typedef void Countdown(long, long, long, long turns);
Countdown at_entry;
__asm__(".text\n"
        ".type neighbour, @function\n"
        "neighbour: .cfi_startproc; ret; .cfi_endproc\n"
        ".size neighbour, . - neighbour\n"
        ".type at_entry, @function\n"
        "at_entry: .cfi_startproc; 1: loop 1b; ret; .cfi_endproc\n"
        ".size at_entry, . - at_entry\n");

int main(void) {
  void *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, (void *)at_entry, 3);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  FOR_SECONDS(0.20) at_entry(0, 0, 0, 1000000);
  FOR_SECONDS(0.15) ((Countdown *)page)(0, 0, 0, 1000000);
}
