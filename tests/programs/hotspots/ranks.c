/* Rank 1 computes three times as long as rank 0, which waits for it. */
#include "burn.h"
#include <mpi.h>

__attribute__((noinline)) void compute(int rank) {
  BURN(rank ? 0.45 : 0.15);
}

__attribute__((noinline)) void synchronise(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  __asm__ volatile("");
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  compute(rank);
  synchronise();
  return MPI_Finalize();
}
