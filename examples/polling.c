/* Polling: after every cell, each rank tests all its open receives, though the messages come only
   at the end. With --mended, it just waits for them there. */
#include "example.h"

enum { CELLS = 100000, TERMS = 1000, REQUESTS = 4000 };

static MPI_Request requests[REQUESTS];
static MPI_Status statuses[REQUESTS];
static double inbox[REQUESTS];

static double update(double value) {
    for (int term = 0; term < TERMS; term++) value = 0.999 * value + 1;
    return value;
}

int main(int argc, char **argv) {
    int rank, size, index, arrived;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int polls = !is_mended(argc, argv);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(&inbox[i], 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[i]);

    double value = rank, polling_s = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        value = update(value);
        double start = seconds(CLOCK_MONOTONIC);
        if (polls) MPI_Testany(REQUESTS, requests, &index, &arrived, MPI_STATUS_IGNORE);
        polling_s += seconds(CLOCK_MONOTONIC) - start;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Send(&value, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Waitall(REQUESTS, requests, statuses);
    print_waste(polling_s);
    return MPI_Finalize();
}
