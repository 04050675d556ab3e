/* nap MILLISECONDS CALLS [STATUS]: sleeps in `nap`, and calls `tick`. A negative status is a signal. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int ticks;

__attribute__((noinline)) void tick(void) { ticks++; }
__attribute__((noinline)) void nap(int milliseconds) { usleep(1000 * milliseconds); }

int main(int argc, char **argv) {
    int status = argc > 3 ? atoi(argv[3]) : 0;
    for (int i = atoi(argv[2]); i > 0; i--) tick();
    puts("napping");
    fflush(stdout);
    nap(atoi(argv[1]));
    if (status < 0) raise(-status);
    return status;
}
