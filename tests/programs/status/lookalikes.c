/* Jobs that look as if they had a fault which they have not. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static void stop(int number) {
    (void)number;
    raise(SIGSTOP);
}

/* Rank 1 is suspended in a receive, and only then is its message sent. */
static void suspend(int rank) {
    int pid = getpid(), value = pid;
    signal(SIGUSR1, stop);
    for (int round = 0; round < 3; round++) {
        if (rank == 0 && round == 2) {
            usleep(100000);
            kill(value, SIGUSR1);
            usleep(50000);
            printf("ready %d\n", value);
            fflush(stdout);
        }
        if (rank == 0) MPI_Send(&pid, 1, MPI_INT, 1, 0, WORLD);
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&pid, 1, MPI_INT, 0, 0, WORLD);
    }
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Barrier(WORLD);
    if (!strcmp(argv[1], "suspend")) suspend(rank);
    if (!strcmp(argv[1], "spin") && rank == 1) {
        puts("ready");
        fflush(stdout);
        for (;;) {}
    }
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
