/* Imbalance in an OpenMP team: later rows are longer, and the last thread gets all the longest.
   With --mended, the threads take turns. */
#include "stopwatch.h"
#include <omp.h>

enum { STEPS = 10, ROWS = 10000 };

static double row_sum(long row) {
    double x = (double)row / ROWS, y = 0;
    for (long column = 0; column < row; column++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    omp_set_schedule(omp_sched_static, is_mended(argc, argv) ? 16 : 0);
    double sum = 0, cost_s = 0;
    for (int step = 0; step < STEPS; step++) {
        double most_s = 0, all_s = 0;
#pragma omp parallel reduction(+ : sum, all_s) reduction(max : most_s)
        {
            double start = cpu_seconds();
#pragma omp for schedule(runtime) nowait
            for (long row = 0; row < ROWS; row++) sum += row_sum(row);
            all_s = most_s = cpu_seconds() - start;
        }
        cost_s += most_s - all_s / omp_get_max_threads();
    }
    printf("sum: %g\ncost: %.3f s\n", sum, cost_s);
}
