/* Rank 1 has a serial phase. With an argument, rank 0 sleeps for longer, so that it costs nothing. */
#include "../../../examples/example.h"
#include <unistd.h>

static double poly(long degree) {
    volatile double start = 0.5;
    double x = start, y = 0;
    for (long power = 0; power < degree; power++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    int rank, level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    usleep(50000);
    double start = cpu_seconds();
    while (rank == 1 && cpu_seconds() < start + 0.5) sum += poly(1000000);
    double serial_s = cpu_seconds() - start;
    if (rank == 0 && argc > 1) usleep(700000);
    print_waste(serial_s / 2);
    return MPI_Finalize() || sum < 0;
}
