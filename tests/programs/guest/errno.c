/* One rank: errno survives start-up, the first call at a site, and writes of the trace. */
#include "quiet_call.h"
#include <errno.h>

int main(int argc, char **argv) {
  START(1);
  for (int i = 0; i < MANY_CALLS; i++) {
    errno = 1000 + i;
    QUIET_CALL();
    REQUIRE(errno == 1000 + i);
  }
  FINISH();
}
