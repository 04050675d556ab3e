/* Passes a token of 800 bytes round the ranks, then sums 32 bytes; argv[1] rounds, or 10.
 * Each rank adds one to the token, and rank 0 prints "ok <rounds x ranks>". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size, rounds = argc > 1 ? atoi(argv[1]) : 10;
  double token[100] = {0}, part[4] = {0}, sum[4];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  for (int round = 0; round < rounds; round++) {
    if (rank != 0)
      MPI_Recv(token, 100, MPI_DOUBLE, previous, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    token[0]++;
    MPI_Send(token, 100, MPI_DOUBLE, next, 7, MPI_COMM_WORLD);
    if (rank == 0)
      MPI_Recv(token, 100, MPI_DOUBLE, previous, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(part, sum, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0)
    printf("ok %.0f\n", token[0]);
  MPI_Finalize();
  return 0;
}
