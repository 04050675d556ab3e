/* Runs an APX instruction, which the decoder does not know. A CPU without APX raises SIGILL. */
#include "check.h"

extern char unknown[], after_unknown[];

static void skip(int number, siginfo_t *info, void *context) {
  EQUAL(REGISTER(context, RIP), unknown);
  EQUAL(info->si_addr, unknown);
  REGISTER(context, RIP) = (long)after_unknown;
}

int main(void) {
  tick();
  handle(SIGILL, skip, 0);
  /* mov %eax, %eax with a REX2 prefix */
  __asm__ volatile("unknown: .byte 0xd5, 0x00, 0x89, 0xc0; after_unknown:" ::: "rax");
  return ok();
}
