/* Two ranks exchange 100 messages, and then rank 0 waits for one with tag 42 that never comes.
 * Rank 1 waits for the file "go", and ends as argv[1] says: abort, segfault, exit or hang. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank, data[3] = {0};
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 100; i++)
    MPI_Sendrecv_replace(data, 3, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  puts("ready");
  fflush(stdout);
  if (rank == 0)
    MPI_Recv(data, 1, MPI_INT, 1, 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (!strcmp(argv[1], "hang"))
    MPI_Barrier(MPI_COMM_WORLD);
  while (access("go", F_OK))
    usleep(10000);
  if (!strcmp(argv[1], "abort"))
    MPI_Abort(MPI_COMM_WORLD, 7);
  if (!strcmp(argv[1], "segfault"))
    *(volatile int *)NULL = 0;
  exit(5);
}
