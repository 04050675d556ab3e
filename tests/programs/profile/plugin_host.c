/* Loads, runs and unloads each library of its arguments, and prints the address that it had. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int index = 1; index < argc; index++) {
    void *plugin = dlopen(argv[index], RTLD_NOW);
    if (!plugin) return 1;
    void (*apply)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(plugin, "library_apply");
    apply(NULL);
    printf("%p\n", (void *)apply);
    dlclose(plugin);
  }
  MPI_Finalize();
  return 0;
}
