/* Takes all the addresses that `ulimit -v` allows, and then runs much code for the first time. */
#include "check.h"
#include <sys/resource.h>

int main(void) {
  tick();
  struct rlimit limit = {1 << 30, 1 << 30};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  setvbuf(stdout, NULL, _IONBF, 0);
  for (size_t size = 1 << 30; size >= PAGE; size /= 2)
    while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
      ;
  __asm__ volatile(".rept 20000\n test %%esp, %%esp; jz 1f; 1:\n .endr" ::: "cc");
  return ok();
}
