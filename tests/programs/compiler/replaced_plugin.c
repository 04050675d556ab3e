/* Loads libalpha.so, and puts libomega.so in its place before the first call. */
#include "check.h"
#include <dlfcn.h>

int main(void) {
  void *handle = dlopen("./libalpha.so", RTLD_NOW);
  REQUIRE(handle && rename("libomega.so", "libalpha.so") == 0);
  REQUIRE(((int (*)(int))dlsym(handle, "alpha"))(1) == 2);
  puts("ok");
}
