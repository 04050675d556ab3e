/* recursion DEPTH: goes that deep, comes back, and calls `after`. */
#include "check.h"

NOINLINE static int descend(int levels) { return levels > 1 ? descend(levels - 1) + 1 : 1; }
NOINLINE static void after(void) { puts("ok"); }

int main(int argc, char **argv) {
  REQUIRE(argc == 2 && descend(NUMBER(argv[1])) == NUMBER(argv[1]));
  after();
}
