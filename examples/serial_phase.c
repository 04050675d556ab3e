/* A serial phase: one thread runs `boundary` while the rest of its OpenMP team idles.
   With --mended, the team shares that loop too. */
#include "stopwatch.h"
#include <omp.h>

enum { STEPS = 10, CELLS = 60000, DEGREE = 1000 };

static double interior(long cell) {
    double x = (double)cell / CELLS, y = 0;
    for (int power = 0; power < DEGREE / 4; power++) y = y * x + 1;
    return y;
}

static double boundary(long cell) {
    double x = (double)cell / CELLS, y = 0;
    for (int power = 0; power < DEGREE; power++) y = y * x - 1;
    return y;
}

int main(int argc, char **argv) {
    double sum = 0, serial_s = 0;
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for reduction(+ : sum)
        for (long cell = 0; cell < CELLS; cell++) sum += interior(cell);
        if (is_mended(argc, argv)) {
#pragma omp parallel for reduction(+ : sum)
            for (long cell = 0; cell < CELLS; cell++) sum += boundary(cell);
        } else {
            double start = cpu_seconds();
            for (long cell = 0; cell < CELLS; cell++) sum += boundary(cell);
            serial_s += cpu_seconds() - start;
        }
    }
    printf("sum: %g\ncost: %.3f s\n", sum, serial_s - serial_s / omp_get_max_threads());
}
