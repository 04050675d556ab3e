/* Two ranks: a partitioned message is one message, counted when it is started. The receiver cuts
 * it differently, and an ordinary message with the same tag passes it. */
#include "expect.h"

int main(void) {
  double data[40] = {0};
  MPI_Request request;
  START(2);
  if (rank == 0)
    CALL(MPI_Psend_init(data, 4, 10, MPI_DOUBLE, 1, 3, WORLD, MPI_INFO_NULL, &request));
  else
    CALL(MPI_Precv_init(data, 2, 20, MPI_DOUBLE, 0, 3, WORLD, MPI_INFO_NULL, &request));
  for (int round = 1; round <= 3; round++) {
    int last[] = {3}, arrived = 0, small = 0;
    if (rank == 0) {
      data[39] = round;
      SENDS_TO(1, 320, MPI_Start(&request));
      SENDS_TO(1, 4, MPI_Send(&small, 1, MPI_INT, 1, 3, WORLD));
      CALL(MPI_Pready(0, request));
      CALL(MPI_Pready_range(1, 2, request));
      CALL(MPI_Pready_list(1, last, request));
    } else {
      CALL(MPI_Recv(&small, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE));
      CALL(MPI_Start(&request));
      CALL(MPI_Parrived(request, 1, &arrived));
    }
    CALL(MPI_Wait(&request, MPI_STATUS_IGNORE));
    REQUIRE(data[39] == round);
  }
  CALL(MPI_Request_free(&request));
  FINISH();
}
