/* Each rank ticks 1000 times its rank plus one, between messages and reductions. */
#include "check.h"
#include <mpi.h>

static void add(void *in, void *out, int *count, MPI_Datatype *type) {
  *(int *)out += *(int *)in;
}

int main(void) {
  int rank, size, got, sum;
  MPI_Op operation;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Op_create(add, 1, &operation);
  for (int round = 0; round < 10; round++) {
    for (int i = 0; i < 100 * (rank + 1); i++)
      tick();
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EQUAL(got, (rank + size - 1) % size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, operation, MPI_COMM_WORLD);
    EQUAL(sum, size * (size - 1) / 2);
  }
  MPI_Finalize();
  return ok();
}
