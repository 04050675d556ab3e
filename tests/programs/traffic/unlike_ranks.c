/* `unlike_ranks SHARE ROUNDS`: rank 0 has SHARE of rank 1's work, in code that is cheaper to simulate. */
#include "chains.h"
#include <mpi.h>
#include <stdlib.h>

enum { STEPS = 4000000 };

int main(int count, char **words) {
  int rank;
  double x = 1;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = atoi(words[2]); round > 0; round--) {
    x = rank == 0 ? in_registers(x, atof(words[1]) * STEPS) : in_memory(x, STEPS);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
