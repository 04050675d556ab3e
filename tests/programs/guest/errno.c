/* One rank: errno survives start-up, the first call at a site, and writes of the trace.
 * With an argument, it first runs that as a shell command. */
#include "quiet_call.h"
#include <errno.h>

int main(int argc, char **argv) {
  START(1);
  if (argc > 1)
    REQUIRE(system(argv[1]) == 0);
  for (int i = 0; i < MANY_CALLS; i++) {
    errno = 1000 + i;
    QUIET_CALL();
    REQUIRE(errno == 1000 + i);
  }
  FINISH();
}
