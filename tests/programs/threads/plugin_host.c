/* Loads its first library privately and the second globally, as Python's packages may. */
#include "common.h"
#include <dlfcn.h>

extern void GOMP_parallel(void) __attribute__((weak));

int main(int count, char **words) {
  REQUIRE(!GOMP_parallel);
  int (*sums[2])(void);
  for (int i = 0; i < 2; i++) {
    void *library = dlopen(words[i + 1], RTLD_NOW | (i ? RTLD_GLOBAL : RTLD_LOCAL));
    REQUIRE(library && (sums[i] = (int (*)(void))dlsym(library, "team_sum")));
  }
  for (int i = 0; i < 4; i++) {
    REQUIRE(sums[i % 2]() == 3);
    dlclose(dlopen("libm.so.6", RTLD_NOW));
  }
  return ok();
}
