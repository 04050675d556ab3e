/* Loads a library privately, and calls its `run`. */
#include "common.h"
#include <dlfcn.h>

int main(int count, char **words) {
  REQUIRE(count == 2);
  void *library = dlopen(words[1], RTLD_LAZY);
  REQUIRE(library);
  return ((int (*)(void))dlsym(library, "run"))();
}
