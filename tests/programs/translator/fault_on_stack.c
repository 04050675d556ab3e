/* Calls and returns fault because the stack itself is not there. */
#include "registers.h"

void direct(void), indirect(void), returning(void);
extern char direct_pc[], indirect_pc[], returning_pc[], resume[];

__asm__("begin direct; mov $0x800, %rsp; direct_pc: call resume; end direct\n"
        "begin indirect; mov $0x800, %rsp; indirect_pc: call *target(%rip); end indirect\n"
        "begin returning; mov $0x800, %rsp; returning_pc: ret; resume: end returning\n"
        ".data; target: .quad resume; .text\n");

static volatile long pc, address;

static void note(int number, siginfo_t *info, void *context) {
  check_registers(context);
  EQUAL(REGISTER(context, RSP), 0x800);
  pc = REGISTER(context, RIP);
  address = (long)info->si_addr;
  REGISTER(context, RIP) = (long)resume;
}

int main(void) {
  use_alternate_stack();
  handle(SIGSEGV, note, SA_ONSTACK);
  direct();
  EQUAL(pc, direct_pc);
  EQUAL(address, 0x7f8);
  indirect();
  EQUAL(pc, indirect_pc);
  EQUAL(address, 0x7f8);
  returning();
  EQUAL(pc, returning_pc);
  EQUAL(address, 0x800);
  return ok();
}
