/* Known traffic for every section of mpiP's report. Needs 2 ranks. */
#include <mpi.h>

static char data[4096], sum[4096];

static __attribute__((noinline)) void exchange(int rank, int bytes) {
  if (rank == 0)
    MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  for (int round = 0; round < 10; round++) {
    exchange(rank, 800);
    exchange(rank, 200);
    MPI_Allreduce(data, sum, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD); MPI_Barrier(MPI_COMM_WORLD); /* one site */

  MPI_File file;
  int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File_open(MPI_COMM_WORLD, "sections.data", mode, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, 4096 * rank, data, 1000 * (rank + 1), MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  MPI_Win window;
  void *base;
  MPI_Win_allocate(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  for (int bytes = 64; bytes <= 128; bytes *= 2) {
    MPI_Win_fence(0, window);
    MPI_Put(data, bytes, MPI_BYTE, 1 - rank, 0, bytes, MPI_BYTE, window);
  }
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
