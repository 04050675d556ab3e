/* One rank spawns a copy of itself, which is rank 0 of another world, and sends it 12 bytes. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int data[3] = {0};
  MPI_Comm other;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    data[2] = 77;
    MPI_Send(data, 3, MPI_INT, 0, 0, other);
  } else {
    MPI_Recv(data, 3, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    printf("ok %d\n", data[2]);
  }
  MPI_Comm_disconnect(&other);
  MPI_Finalize();
}
