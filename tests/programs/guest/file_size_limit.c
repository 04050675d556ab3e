/* One rank lowers its limit on file sizes to 64 KiB, as `ulimit -f` does, after MPI has made its
 * own files. SIGXFSZ would kill it. */
#include "quiet_call.h"
#include <sys/resource.h>

int main(void) {
  START(1);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, 1 << 16}) == 0);
  for (int i = 0; i < 5 * MANY_CALLS; i++)
    QUIET_CALL();
  FINISH();
}
