/* One rank loads plugins by their bare names, through RUNPATH, and unloads each before the next.
 * Calls alpha 1 + 4 times and omega 2 times. */
#include "../expect.h"
#include <dlfcn.h>

static void use(const char *library, const char *name, int times) {
  void *handle = dlopen(library, RTLD_NOW);
  REQUIRE(handle);
  for (int i = 0; i < times; i++)
    REQUIRE(((int (*)(void))dlsym(handle, name))());
  dlclose(handle);
}

int main(void) {
  MPI_Init(NULL, NULL);
  use("libalpha.so", "alpha", 1);
  use("libomega.so", "omega", 2);
  use("libalpha.so", "alpha", 4);
  MPI_Finalize();
}
