/* No fault: every rank relaxes as many cells, swaps its edges, and joins one reduction a step. */
#include "example.h"

enum { STEPS = 200, CELLS = 10000, SWEEPS = 100 };

static double rod[CELLS + 2];

static void relax(void) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 1; i <= CELLS; i++) rod[i] = (rod[i - 1] + rod[i + 1]) / 2;
}

static void shift(int edge, int to, int halo, int from) {
    MPI_Sendrecv(&rod[edge], 1, MPI_DOUBLE, to, 0, &rod[halo], 1, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    for (int i = 0; i < CELLS + 2; i++) rod[i] = 20 + i % 100;

    double work_s = 0, hottest;
    for (int step = 0; step < STEPS; step++) {
        shift(CELLS, right, 0, left);
        shift(1, left, CELLS + 1, right);
        double start = cpu_seconds();
        relax();
        work_s += cpu_seconds() - start;
        MPI_Allreduce(&rod[1], &hottest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    print_imbalance(work_s);
    return MPI_Finalize();
}
