/* One rank lowers its limit on file sizes to argv[1] KiB, as `ulimit -f` does, after MPI has made
 * its own files. SIGXFSZ would kill it. */
#include "quiet_call.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
  rlim_t limit = 1024 * atol(argv[1]);
  START(1);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) == 0);
  for (int i = 0; i < 5 * MANY_CALLS; i++)
    QUIET_CALL();
  FINISH();
}
