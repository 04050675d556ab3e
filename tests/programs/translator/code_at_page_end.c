/* Code ends at an unmapped page, runs into it, and has an instruction that straddles it. */
#include "check.h"

static sigjmp_buf back;
static volatile long pc, address;

static void note(int number, siginfo_t *info, void *context) {
  pc = REGISTER(context, RIP);
  address = (long)info->si_addr;
  siglongjmp(back, 1);
}

static char *run_at_end(const char *code, int size) {
  char *page = guarded(PAGE, PROT_READ | PROT_WRITE), *volatile end = page + PAGE;
  memcpy(end - size, code, size);
  mprotect(page, PAGE, PROT_READ | PROT_EXEC);
  pc = address = 0;
  if (!sigsetjmp(back, 1))
    call(end - size);
  return end;
}

int main(void) {
  handle(SIGSEGV, note, 0);
  run_at_end("\x90\xc3", 2);
  EQUAL(pc, 0);
  char *end = run_at_end("\x90\x90", 2);
  EQUAL(pc, end);
  EQUAL(address, end);
  end = run_at_end("\x90\xb8\x01", 3);
  EQUAL(pc, end - 2);
  EQUAL(address, end);
  return ok();
}
