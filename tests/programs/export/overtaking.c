/* Two ranks. Rank 0 sends 40 messages of different sizes on two communicators, and rank 1
 * completes each batch of receives backwards. Then two barriers overlap, and a file is written. */
#include <mpi.h>

enum { BATCH = 10 };

int main(void) {
  static char data[BATCH][64];
  int rank, size = 0;
  MPI_Comm comms[2] = {MPI_COMM_WORLD};
  MPI_Request requests[BATCH];
  MPI_File file;
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  for (int batch = 0; batch < 4; batch++) {
    for (int i = 0; i < BATCH; i++)
      if (rank == 0)
        MPI_Send(data[i], ++size, MPI_CHAR, 1, 5, comms[batch % 2]);
      else
        MPI_Irecv(data[i], 64, MPI_CHAR, i % 2 ? 0 : MPI_ANY_SOURCE, i % 3 ? 5 : MPI_ANY_TAG,
                  comms[batch % 2], &requests[i]);
    for (int i = BATCH; rank == 1 && i--;)
      MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  }
  for (int i = 0; i < 2; i++)
    MPI_Ibarrier(comms[i], &requests[i]);
  for (int i = 0; i < 2; i++)
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, 48 * rank, data, 48, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Finalize();
  return 0;
}
