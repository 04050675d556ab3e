/* A rank with two threads, for a launcher to bind to one core. */
#include "../../../examples/example.h"

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    double start = seconds(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(2)
    for (double end = cpu_seconds() + 0.25; cpu_seconds() < end;)
        for (volatile int round = 0; round < 20000; round++) {}
    print_waste(seconds(CLOCK_MONOTONIC) - start - 0.25);
    return MPI_Finalize();
}
