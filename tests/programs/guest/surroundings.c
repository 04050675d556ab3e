/* No MPI: prints what a process can see of its own start, which a guest must leave alone. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

int main(void) {
  printf("errno %d\n", errno);
  printf("dlerror %s\n", dlerror() ? "set" : "clear");
  printf("floating-point flags %d\n", fetestexcept(FE_ALL_EXCEPT));
  printf("children %d\n", waitpid(-1, NULL, WNOHANG));
  for (int descriptor = 0; descriptor < 4096; descriptor++)
    if (fcntl(descriptor, F_GETFD) != -1)
      printf("descriptor %d\n", descriptor);
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  const char *wanted[] = {"Threads", "SigBlk", "Umask", "Cpus_allowed:"};
  while (fgets(line, sizeof line, status)) {
    /* Samples come by signal 33, which the C library keeps from programs. */
    unsigned long set;
    if (sscanf(line, "SigIgn: %lx", &set) == 1 || sscanf(line, "SigCgt: %lx", &set) == 1)
      printf("%.7s %lx\n", line, set & ~(1ul << 32));
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
      if (!strncmp(line, wanted[i], strlen(wanted[i])))
        fputs(line, stdout);
  }
}
