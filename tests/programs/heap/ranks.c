/* Allocations within MPI calls, and in a callback that MPI makes. */
#include <mpi.h>
#include <stdlib.h>

static void *volatile block;

static void combines(void *in, void *out, int *count, MPI_Datatype *type) { block = malloc(11); }

int main(int count, char **arguments) {
  int rank, in = 1, out = 2;
  MPI_Comm copy;
  MPI_Op operation;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  block = malloc(50000000 * (rank + 1));
  MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* the copy */
  MPI_Barrier(copy);
  MPI_Comm_free(&copy);
  MPI_Op_create(combines, 1, &operation);
  MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
  MPI_Op_free(&operation);
  return MPI_Finalize();
}
