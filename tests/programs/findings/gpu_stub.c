/* Built as a library, this stands in for a GPU's runtime. Built as a program, it loads the library
   that its first argument names, if any, and then ends as its second says. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 3) return 0;
    void *library = *argv[1] ? dlopen(argv[1], RTLD_NOW) : argv;
    if (!library) return 1;
    if (strcmp(argv[2], "kill") == 0) raise(SIGKILL);
    return strcmp(argv[2], "close") == 0 ? dlclose(library) : 0;
}
