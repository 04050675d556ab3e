/* Two ranks: of five messages, of 4, 8, ... 20 bytes, the second and fourth do not fit.
 * Those receives fail, and still use up their messages. */
#include "expect.h"

int main(void) {
  int data[8] = {0};
  MPI_Request request;
  START(2);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) {
    for (int n = 1; n <= 5; n++)
      SENDS_TO(1, 4 * n, MPI_Send(data, n, MPI_INT, 1, 0, WORLD));
  } else {
    CALL(MPI_Recv(data, 8, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    FAILS(MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    CALL(MPI_Recv(data, 8, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    CALL(MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, &request));
    FAILS(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    CALL(MPI_Recv(data, 8, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
  }
  FINISH();
}
