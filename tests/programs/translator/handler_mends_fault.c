/* A handler maps what was missing, and the instruction runs again: once, or from where it was. */
#include "check.h"

enum { PAGES = 8 };
static volatile int faults, protection = PROT_READ | PROT_WRITE;

static void mend(int number, siginfo_t *info, void *context) {
  faults++;
  mprotect((void *)((long)info->si_addr & -PAGE), PAGE, protection);
}

/* Two FLOPs, with the fault between them. */
OPAQUE void interrupted(char *place) {
  __asm__ volatile("addsd %%xmm0, %%xmm0; incb %0; addsd %%xmm0, %%xmm0" : "+m"(*place)::"xmm0");
}

int main(void) {
  handle(SIGSEGV, mend, 0);
  char *pages = guarded(PAGES * PAGE, PROT_NONE);
  for (int i = 0; i < PAGES; i++) {
    interrupted(pages + i * PAGE);
    EQUAL(pages[i * PAGE], 1);
  }
  EQUAL(faults, PAGES);

  mprotect(pages, PAGES * PAGE, PROT_READ);
  char *next = pages;
  long left = PAGES * PAGE;
  __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(7) : "memory");
  EQUAL(faults, 2 * PAGES);
  for (int i = 0; i < PAGES * PAGE; i++)
    EQUAL(pages[i], 7);

  write_function(pages, 42);
  protection = PROT_READ | PROT_EXEC;
  EQUAL(call(pages), 42);
  EQUAL(faults, 2 * PAGES + 1);
  return ok();
}
