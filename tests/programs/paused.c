/* Two ranks: rank argv[1] pauses recording for rounds 4 to 6 of 10. Round n carries n ints. */
#include "expect.h"

int main(int argc, char **argv) {
  int data[10] = {0}, sum[10];
  MPI_Comm late = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  join(WORLD, 2);
  int pauses = rank == atoi(argv[1]);
  for (int n = 1; n <= 10; n++) {
    MPI_Request request;
    if (pauses && n == 4)
      MPI_Pcontrol(0);
    if (pauses && n == 7)
      MPI_Pcontrol(1);
    if (n == 5)
      MPI_Comm_split(WORLD, 0, -rank, &late);
    if (rank == 0)
      MPI_Isend(data, n, MPI_INT, 1, 0, WORLD, &request);
    else
      MPI_Irecv(data, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(data, sum, n, MPI_INT, MPI_SUM, WORLD);
  }
  /* A communicator made during the pause serves after it. */
  if (rank == 0)
    MPI_Send(data, 1, MPI_CHAR, 0, 0, late);
  else
    MPI_Recv(data, 1, MPI_CHAR, 1, 0, late, MPI_STATUS_IGNORE);
  MPI_Finalize();
}
