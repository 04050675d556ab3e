/* Two ranks: rank 1 sleeps 0.1, 0.2 and 0.3 s before its sends. Rank 0 prints the total, least and
 * most seconds that its receives took by its own clock. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

int main(void) {
  int rank;
  double total = 0, least = 1e9, most = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 1; i <= 3; i++) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
      usleep(100000 * i);
      MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
      continue;
    }
    double start = now();
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double took = now() - start;
    total += took, least = took < least ? took : least, most = took > most ? took : most;
  }
  if (rank == 0)
    printf("%.9f %.9f %.9f\n", total, least, most);
  MPI_Finalize();
}
