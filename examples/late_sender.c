/* A chain of late senders: rank 0 alone prepares each step's input, which then passes from rank to
   rank. Each rank waits for its neighbour, but only rank 0 is to blame.
   With --mended, each rank prepares a part. */
#include "example.h"

enum { STEPS = 20, TERMS = 20000000 };

static double prepare(double value, long terms) {
    for (long term = 0; term < terms; term++) value = 0.999 * value + 1;
    return value;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long terms = is_mended(argc, argv) ? TERMS / size : rank == 0 ? TERMS : 0;

    double work_s = 0;
    for (int step = 0; step < STEPS; step++) {
        double start = cpu_seconds(), input = prepare(step, terms), earlier = 0;
        work_s += cpu_seconds() - start;
        if (rank > 0)
            MPI_Recv(&earlier, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        input += earlier;
        if (rank < size - 1) MPI_Send(&input, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
    }
    print_imbalance(work_s);
    return MPI_Finalize();
}
