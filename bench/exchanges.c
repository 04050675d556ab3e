/* Rounds of tiny messages and reductions: a trace in which every call has to be matched. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    int rank, size, in[2], out = 0;
    MPI_Request requests[4];
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int sides[] = {(rank + 1) % size, (rank + size - 1) % size};
    for (long round = atol(arguments[1]); round > 0; round--) {
        for (int i = 0; i < 2; i++) MPI_Irecv(in + i, 1, MPI_INT, sides[i], i, MPI_COMM_WORLD, requests + i);
        for (int i = 0; i < 2; i++) MPI_Isend(&out, 1, MPI_INT, sides[1 - i], i, MPI_COMM_WORLD, requests + 2 + i);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        if (rank == 0) MPI_Send(&out, 1, MPI_INT, sides[0], 2, MPI_COMM_WORLD);
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank > 0) MPI_Send(&out, 1, MPI_INT, sides[0], 2, MPI_COMM_WORLD);
        MPI_Allreduce(&out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
