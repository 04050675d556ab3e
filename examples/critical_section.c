/* Lock contention in OpenMP: the threads compute within a critical section, and so take turns.
   With --mended, only the addition of the result is within it. */
#include "stopwatch.h"
#include <omp.h>

enum { ITEMS = 400, DEGREE = 1000000 };

static double weight(long item) {
    double x = (double)item / ITEMS, y = 0;
    for (int power = 0; power < DEGREE; power++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    int mended = is_mended(argc, argv);
    double sum = 0, all_s = 0, most_s = 0;
#pragma omp parallel reduction(+ : all_s) reduction(max : most_s)
    {
#pragma omp for nowait
        for (long item = 0; item < ITEMS; item++) {
            double part = mended ? weight(item) : 0;
#pragma omp critical
            {
                double start = seconds(CLOCK_MONOTONIC);
                sum += mended ? part : weight(item);
                all_s += seconds(CLOCK_MONOTONIC) - start;
            }
        }
        most_s = all_s;
    }
    printf("sum: %g\ncost: %.3f s\n", sum, all_s - most_s);
}
