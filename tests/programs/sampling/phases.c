/* Two ranks: a long phase without a call, which for rank 1 is a long call; a pause; and then
   calls so dense that most samples interrupt the recorder or MPI. */
#include "spin.h"
#include <mpi.h>

KEPT void alone(void) { SPIN(0.25); }
KEPT void paused(void) { SPIN(0.1); }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    alone();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(0);
  paused();
  MPI_Pcontrol(1);
  for (int i = 0; i < 200000; i++)
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &size, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Finalize();
}
