/* Polling: after every cell, each rank probes for an order to stop, and MPI searches all the messages
   that wait to be received. With --mended, it probes once in a thousand cells. */
#include "example.h"

enum { CELLS = 100000, TERMS = 1000, MESSAGES = 2000 };
enum { DATA, STOP };

static MPI_Request requests[MESSAGES];
static MPI_Status statuses[MESSAGES];

static double update(double value) {
    for (int term = 0; term < TERMS; term++) value = 0.999 * value + 1;
    return value;
}

int main(int argc, char **argv) {
    int rank, size, stop = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    int period = is_mended(argc, argv) ? 1000 : 1;
    double data = rank, value = rank, polling_s = 0;
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(&data, 1, MPI_DOUBLE, right, DATA, MPI_COMM_WORLD, &requests[i]);

    for (int cell = 0; cell < CELLS && !stop; cell++) {
        value = update(value);
        if (cell % period) continue;
        double start = seconds(CLOCK_MONOTONIC);
        MPI_Iprobe(left, STOP, MPI_COMM_WORLD, &stop, MPI_STATUS_IGNORE);
        polling_s += seconds(CLOCK_MONOTONIC) - start;
    }
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(&value, 1, MPI_DOUBLE, left, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(MESSAGES, requests, statuses);
    print_waste(polling_s);
    return MPI_Finalize();
}
