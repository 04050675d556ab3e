// Functions that call MPI, across a reset. With an argument, both ranks then wait for ever.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

void synchronise(int rank) {
    if (rank == 1) usleep(50000);
    MPI_Barrier(MPI_COMM_WORLD);
}

void await(int rank) {
    puts("waiting");
    fflush(stdout);
    MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments) {
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    synchronise(rank);
    MPI_Pcontrol(2);
    synchronise(rank);
    if (count > 1) await(rank);
    MPI_Finalize();
    return 0;
}
