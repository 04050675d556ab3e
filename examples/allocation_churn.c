/* Allocation churn: each stage of a step allocates all work arrays anew, and frees them.
   With --mended, the first arrays serve to the end. */
#include "stopwatch.h"
#include <stdlib.h>

enum { STEPS = 1000, STAGES = 10, ARRAYS = 500, LENGTH = 120, DEGREE = 120000 };

double *arrays[ARRAYS];

static void make_arrays(void) {
    for (int index = 0; index < ARRAYS; index++) arrays[index] = calloc(LENGTH, sizeof(double));
}

static void drop_arrays(void) {
    for (int index = 0; index < ARRAYS; index++) free(arrays[index]);
}

static double relax(double *array, double x) {
    double y = array[0];
    for (int power = 0; power < DEGREE; power++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    double sum = 0, churn_s = 0;
    make_arrays();
    for (int step = 0; step < STEPS; step++) {
        sum += relax(arrays[step % ARRAYS], (double)step / STEPS);
        if (is_mended(argc, argv)) continue;
        double start = cpu_seconds();
        for (int stage = 0; stage < STAGES; stage++) {
            drop_arrays();
            make_arrays();
        }
        churn_s += cpu_seconds() - start;
    }
    printf("sum: %g\ncost: %.3f s\n", sum, churn_s);
}
