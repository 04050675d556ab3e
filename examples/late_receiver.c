/* A late receiver: rank 0 alone digests the others' results, and their sends cannot end until it
   receives. With --mended, each rank digests a part. */
#include "example.h"

enum { STEPS = 20, TERMS = 20000000 };

static double digest(double value, long terms) {
    for (long term = 0; term < terms; term++) value = 0.999 * value + 1;
    return value;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long terms = is_mended(argc, argv) ? TERMS / size : rank == 0 ? TERMS : 0;

    double work_s = 0, result = rank;
    for (int step = 0; step < STEPS; step++) {
        double start = cpu_seconds();
        result = digest(result, terms);
        work_s += cpu_seconds() - start;
        /* MPI_Send waits like this too, once a message is large. */
        if (rank > 0) MPI_Ssend(&result, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        for (int from = 1; rank == 0 && from < size; from++)
            MPI_Recv(&result, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    print_imbalance(work_s);
    return MPI_Finalize();
}
