/* Two ranks: sizes past 4 GiB, through types that visit one small buffer again and again. */
#include "expect.h"

enum { BLOCK = 1 << 16, BLOCKS = (1 << 16) + 3 };
static char buffer[BLOCK];

int main(void) {
  const long bytes = (long)BLOCK * BLOCKS;
  MPI_Datatype huge;
  START(2);
  MPI_Type_create_hvector(BLOCKS, BLOCK, 0, MPI_CHAR, &huge);
  CALL(MPI_Type_commit(&huge));
  if (rank == 0)
    SENDS_TO(1, bytes, MPI_Send(buffer, 1, huge, 1, 0, WORLD));
  else
    CALL(MPI_Recv(buffer, 1, huge, 0, 0, WORLD, MPI_STATUS_IGNORE));
  /* A broadcast to nobody moves nothing, so any size is quick. */
  SENDS(1000 * bytes, MPI_Bcast(buffer, 1000, huge, 0, MPI_COMM_SELF));
  SENDS(8L << 30, MPI_Bcast(buffer, 1 << 30, MPI_DOUBLE, 0, MPI_COMM_SELF));
#if MPI_VERSION >= 4
  SENDS(5L << 32, MPI_Bcast_c(buffer, 5L << 32, MPI_CHAR, 0, MPI_COMM_SELF));
#endif
  CALL(MPI_Type_free(&huge));
  FINISH();
}
