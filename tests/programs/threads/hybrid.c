/* Each rank has a team of two, whose second thread makes the MPI call. */
#include "common.h"
#include <mpi.h>
#include <omp.h>

int main(int count, char **words) {
  int provided;
  MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &provided);
  for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
      MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
