/* Two ranks: rank 0 polls in vain 20,000 times at each of three sites, since rank 1 sends only
 * when asked. Then it polls until the message is there. */
#include "expect.h"

int main(void) {
  int word = 0, found = 0, index;
  MPI_Request request;
  START(2);
  if (rank == 0) {
    CALL(MPI_Irecv(&word, 1, MPI_INT, 1, 0, WORLD, &request));
    for (int i = 0; i < 20000; i++) {
      CALL(MPI_Test(&request, &found, MPI_STATUS_IGNORE));
      CALL(MPI_Iprobe(1, 5, WORLD, &found, MPI_STATUS_IGNORE));
    }
    for (int i = 0; i < 20000; i++)
      CALL(MPI_Testany(1, &request, &index, &found, MPI_STATUS_IGNORE));
    REQUIRE(!found);
    SENDS_TO(1, 0, MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD));
    while (!found)
      CALL(MPI_Testall(1, &request, &found, MPI_STATUSES_IGNORE));
  } else {
    CALL(MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    SENDS_TO(0, 4, MPI_Send(&word, 1, MPI_INT, 0, 0, WORLD));
  }
  FINISH();
}
