/* Loads plug-ins by their bare names, through RUNPATH, each where the one before has been. */
#include "check.h"
#include <dlfcn.h>

/* Gives the address that the function had. */
static void *use(const char *library, const char *name, int calls) {
  void *handle = dlopen(library, RTLD_NOW);
  REQUIRE(handle);
  int (*function)(int) = (int (*)(int))dlsym(handle, name);
  for (int call = 0; call < calls; call++)
    REQUIRE(function(call) == call + 1);
  REQUIRE(dlclose(handle) == 0);
  return (void *)function;
}

int main(void) {
  int reused = 0;
  void *last = NULL;
  for (int round = 0; round < 5; round++) {
    void *alpha = use("libalpha.so", "alpha", 1), *omega = use("libomega.so", "omega", 2);
    reused += (alpha == last) + (omega == alpha);
    last = omega;
  }
  REQUIRE(reused > 0);
  puts("ok");
}
