/* Tiny messages: a halo goes round the ring one value at a time.
   With --mended, it goes in one message. */
#include "example.h"

enum { STEPS = 25, HALO = 8000 };

static double edge[HALO], halo[HALO];

static void shift(int first, int count, int to, int from) {
    MPI_Sendrecv(edge + first, count, MPI_DOUBLE, to, 0, halo + first, count, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int count = is_mended(argc, argv) ? HALO : 1;

    double start = cpu_seconds();
    for (int step = 0; step < STEPS; step++)
        for (int first = 0; first < HALO; first += count)
            shift(first, count, (rank + 1) % size, (rank + size - 1) % size);
    print_waste(cpu_seconds() - start);
    return MPI_Finalize();
}
