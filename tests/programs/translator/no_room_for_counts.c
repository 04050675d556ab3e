/* Recording fails while new code is translated, here and in a child. That may be in the middle of
 * `malloc`, so Purlin must not call what the program can replace, or what translates messages. */
#include "check.h"
#include <sys/resource.h>

#define FORBID(name) __asm__(".globl " #name "; .type " #name ", @function; " #name ": ud2")
FORBID(__xpg_strerror_r);
FORBID(strerror_r);
FORBID(pthread_sigmask);
FORBID(sigfillset);

int main(void) {
  tick();
  struct rlimit limit = {PAGE, PAGE};
  CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  pid_t child = fork();
  if (child == 0)
    _exit(3);
  EQUAL(ending(child), 3);
  __asm__ volatile(".rept 20000\n test %%esp, %%esp; jz 1f; 1:\n .endr" ::: "cc");
  return ok();
}
