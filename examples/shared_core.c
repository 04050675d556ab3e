/* Threads that share a core: the process is bound to one before its OpenMP team starts, as
   mpirun binds a rank unless it is told of the threads. With --mended, it is left unbound. */
#define _GNU_SOURCE
#include "stopwatch.h"
#include <sched.h>

enum { CELLS = 400, DEGREE = 1000000 };

static void bind_to_one_core(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static double poly(long cell) {
    double x = (double)cell / CELLS, y = 0;
    for (int power = 0; power < DEGREE; power++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    if (!is_mended(argc, argv)) bind_to_one_core();
    double sum = 0, most_s = 0, start = seconds(CLOCK_MONOTONIC);
#pragma omp parallel reduction(+ : sum) reduction(max : most_s)
    {
        double before = cpu_seconds();
#pragma omp for nowait
        for (long cell = 0; cell < CELLS; cell++) sum += poly(cell);
        most_s = cpu_seconds() - before;
    }
    printf("sum: %g\ncost: %.3f s\n", sum, seconds(CLOCK_MONOTONIC) - start - most_s);
}
