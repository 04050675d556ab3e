/* 0.8 s that the ranks share, and 0.2 s that only rank 0 has. It sleeps, so that its times hold on
   a busy machine, and each rank prints its span and its time outside MPI. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    usleep(800000 / size + (rank == 0 ? 200000 : 0));
    double useful = MPI_Wtime() - start;
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%f %f\n", MPI_Wtime() - start, useful);
    MPI_Finalize();
}
