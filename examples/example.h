/* What the MPI examples share: their switch, and a stopwatch for their own account of the fault. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static inline int is_mended(int argc, char **argv) {
    return argc > 1 && strcmp(argv[1], "--mended") == 0;
}

static inline double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* CPU time does not grow while another process has the core. */
static inline double cpu_seconds(void) { return seconds(CLOCK_THREAD_CPUTIME_ID); }

/* Prints what the fault cost, by the program's own clock: the most that a rank has of `time_s`,
   less `weight` times the mean. */
static inline void print_cost(double time_s, double weight) {
    int rank, size;
    double most, sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Reduce(&time_s, &most, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Reduce(&time_s, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("cost: %.3f s\n", most - weight * sum / size);
}

/* For work that could be shared out evenly. */
static inline void print_imbalance(double work_s) { print_cost(work_s, 1); }

/* For time that need not be spent at all. */
static inline void print_waste(double wasted_s) { print_cost(wasted_s, 0); }
