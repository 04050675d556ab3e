/* A C program that loads C++ privately. Nothing of C++ may be in sight before that. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>

int main(int count, char **arguments) {
  assert(count == 2 && !dlsym(RTLD_DEFAULT, "_Znwm"));
  void *plugin = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  assert(plugin);
  return ((int (*)(void))dlsym(plugin, "all"))();
}
