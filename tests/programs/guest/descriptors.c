/* One rank: closes what it inherited, and later takes over every descriptor that leads into a run
 * directory, as a daemon's dup2 might. Its own file must stay empty and open. */
#include "quiet_call.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTORS = 4096 };

static int leads_into_a_run(int descriptor) {
  char link[64], target[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, target, sizeof target - 1) > 0 && strstr(target, ".purlin");
}

int main(void) {
  static char taken[DESCRIPTORS];
  const char *launcher = getenv("PMI_FD");
  struct stat status;
  for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++)
    if (!launcher || descriptor != atoi(launcher))
      close(descriptor);
  int mine = open("mine", O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (int i = 0; i < 16; i++)
    taken[dup(mine)] = 1;
  START(1);
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < MANY_CALLS / 2; i++)
      QUIET_CALL();
    for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++)
      if (leads_into_a_run(descriptor))
        taken[dup2(mine, descriptor)] = 1;
  }
  FINISH();
  for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++)
    REQUIRE(!taken[descriptor] || (fstat(descriptor, &status) == 0 && status.st_size == 0));
}
