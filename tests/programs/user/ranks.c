/* Regions on every rank, and VT_TIMESYNC before, twice within, and after MPI. */
#include <mpi.h>
#include <stdio.h>
#include <vt_user.h>

int main(int argc, char **argv) {
  int rank, token = 0;
  MPI_Request any;
  VT_TIMESYNC();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  /* This would take a message of Purlin's that went astray. */
  MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &any);
  for (int i = 0; i < 2; i++) {
    VT_USER_START("phase");
    VT_TIMESYNC();
    MPI_Barrier(MPI_COMM_WORLD);
    VT_USER_END("phase");
  }
  MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&any, MPI_STATUS_IGNORE);
  MPI_Finalize();
  VT_TIMESYNC();
  VT_USER_START("after MPI");
  VT_USER_END("after MPI");
  return token != rank;
}
