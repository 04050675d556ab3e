/* What the MPI examples share. */
#include "stopwatch.h"
#include <mpi.h>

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
