/* The last rank is late for a reduction, and rank 0 for a message to rank 1. Each rank prints how
   long it waited, by the wall clock, which the test's hosts do share. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#ifdef VTRACE
#include "vt_user.h"
#endif

enum { ROUNDS = 12 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec % 100000 + time.tv_nsec / 1e9;
}

static void nap(int milliseconds) {
    nanosleep(&(struct timespec){0, milliseconds * 1000000L}, NULL);
}

static void receive_late_and_abort(int rank) {
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0) MPI_Ssend(&round, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        if (rank > 0) nap(40);
        if (rank == 1) MPI_Recv(&round, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    nap(rank == 2 ? 200 : 50000);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

int main(int argc, char **argv) {
    int rank, size;
    double for_all = 0, for_sender = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#ifdef VTRACE
    VT_TIMESYNC();
#endif
    if (argc > 1 && strcmp(argv[1], "abort") == 0) receive_late_and_abort(rank);
    for (int round = 0; round < ROUNDS; round++) {
        nap(rank == size - 1 ? 70 : 0);
        double began = now(), last;
        MPI_Allreduce(&began, &last, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        for_all += last - began;

        nap(rank == 0 ? 30 : 0);
        began = now();
        if (rank == 0) MPI_Send(&began, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        if (rank == 1) {
            MPI_Recv(&last, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for_sender += last - began;
        }
    }
    printf("waited %d %.6f %.6f\n", rank, for_all, for_sender);
    fflush(stdout);
    /* Over TCP, MPICH 4.0 hangs if one rank finalizes while another is still in a call. */
    MPI_Barrier(MPI_COMM_WORLD);
    nap(300);
    if (argc > 1 && strcmp(argv[1], "die") == 0) kill(0, SIGKILL);
    MPI_Finalize();
    return 0;
}
