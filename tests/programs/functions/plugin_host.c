/* Runs each plug-in that is named, one after the other and so at the same address. */
#include <dlfcn.h>
#include <stdlib.h>

static int compare(const void *left, const void *right) { return 0; }

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) {
    void *plugin = dlopen(arguments[i], RTLD_LAZY);
    for (int call = 0; call < i; call++)
      ((int (*)(int))dlsym(plugin, "run"))(call);
    dlclose(plugin);
  }
  qsort(arguments, 2, sizeof *arguments, compare);
}
