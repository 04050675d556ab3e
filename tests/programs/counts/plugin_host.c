/* Loads each copy of library.c in turn, most likely at one address; the nth works n times. */
#include <assert.h>
#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int n = 1; n < argc; n++) {
        void *plugin = dlopen(argv[n], RTLD_NOW);
        assert(plugin);
        void (*work)(int) = dlsym(plugin, "library_work");
        work(n);
        assert(dlclose(plugin) == 0);
    }
    return 0;
}
