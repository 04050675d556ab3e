/* One rank: MPI calls the program's own functions. */
#include "check.h"
#include <mpi.h>

NOINLINE static int add(int a, int b) { return a + b; }

static void combine(void *from, void *into, int *count, MPI_Datatype *type) {
  for (int index = 0; index < *count; index++)
    ((int *)into)[index] = add(((int *)into)[index], ((int *)from)[index]);
}

NOINLINE static void reduce(MPI_Op operation) {
  int from[] = {1, 2, 3}, into[] = {4, 5, 6};
  MPI_Reduce_local(from, into, 3, MPI_INT, operation);
  REQUIRE(into[2] == add(3, 6));
}

int main(void) {
  MPI_Op operation;
  MPI_Init(NULL, NULL);
  MPI_Op_create(combine, 1, &operation);
  for (int round = 0; round < 5; round++)
    reduce(operation);
  MPI_Finalize();
}
