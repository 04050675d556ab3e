/* Two ranks: 50,000 messages each way, in bursts, so that a busy machine still finishes soon. */
#include "expect.h"

enum { BURSTS = 50, BURST = 1000 };

int main(void) {
  static char out[64], in[BURST][64];
  static MPI_Request requests[2 * BURST];
  START(2);
  for (int burst = 0; burst < BURSTS; burst++) {
    for (int i = 0; i < BURST; i++) {
      int bytes = (burst + i) % 61, tag = i % 7;
      CALL(MPI_Irecv(in[i], 64, MPI_CHAR, 1 - rank, tag, WORLD, &requests[2 * i]));
      SENDS_TO(1 - rank, bytes, MPI_Isend(out, bytes, MPI_CHAR, 1 - rank, tag, WORLD, &requests[2 * i + 1]));
    }
    CALL(MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE));
    CALL(MPI_Barrier(WORLD));
  }
  FINISH();
}
