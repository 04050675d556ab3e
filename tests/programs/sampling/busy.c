/* Works for argv[1] seconds. With a further argument it then says so, and waits to be killed. */
#include "spin.h"

KEPT void busy(double seconds) { SPIN(seconds); }

int main(int argc, char **argv) {
  busy(atof(argv[1]));
  if (argc > 2) {
    puts("done");
    fflush(stdout);
    pause();
  }
}
