/* What all examples share: their switch, and a stopwatch for their own account of the fault. */
#include <stdio.h>
#include <string.h>
#include <time.h>

static inline int is_mended(int argc, char **argv) {
    return argc > 1 && strcmp(argv[1], "--mended") == 0;
}

static inline double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* CPU time does not grow while another process has the core. */
static inline double cpu_seconds(void) { return seconds(CLOCK_THREAD_CPUTIME_ID); }
