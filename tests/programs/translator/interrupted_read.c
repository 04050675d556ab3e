/* A blocked `read` fails with EINTR, or with SA_RESTART goes on. Its handler runs at once. */
#include "check.h"

static int ends[2];
static volatile long pc, rax;
extern char system_call[];

/* Only the handler can end the wait. */
static void feed(int number, siginfo_t *info, void *context) {
  pc = REGISTER(context, RIP);
  rax = REGISTER(context, RAX);
  EQUAL(write(ends[1], "x", 1), 1);
}

static void *interrupt(void *unused) {
  await_system_call(getpid(), SYS_read);
  tgkill(getpid(), getpid(), SIGUSR1);
  return NULL;
}

OPAQUE static long read_with(int flags) {
  handle(SIGUSR1, feed, flags);
  pthread_t other = start(interrupt, 0);
  long result = SYS_read;
  char byte;
  __asm__ volatile("system_call: syscall"
                   : "+a"(result)
                   : "D"(ends[0]), "S"(&byte), "d"(1)
                   : "rcx", "r11", "memory");
  join(other);
  return result;
}

int main(void) {
  CHECK(pipe(ends) == 0);
  EQUAL(read_with(SA_RESTART), 1);
  EQUAL(pc, system_call);
  EQUAL(rax, SYS_read);
  EQUAL(read_with(0), -EINTR);
  EQUAL(pc, system_call + 2);
  EQUAL(rax, -EINTR);
  return ok();
}
