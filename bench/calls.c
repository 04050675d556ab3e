/* One rank makes cheap MPI calls below 32 frames, and prints the nanoseconds per call.
 * Usage: calls message|allreduce ROUNDS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int messages;

/* Returns the number of calls made. */
__attribute__((noinline)) static long frame_0(long rounds) {
  double out = 0, in;
  MPI_Request request;
  for (long i = 0; i < rounds; i++) {
    if (messages) {
      MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
  }
  return messages ? 3 * rounds : rounds;
}

/* Each frame is another function of another size, and makes no tail call. */
#define FRAME(n, inner)                                                                            \
  __attribute__((noinline)) static long frame_##n(long rounds) {                                   \
    volatile long locals[n];                                                                       \
    locals[0] = frame_##inner(rounds);                                                             \
    return locals[0];                                                                              \
  }
FRAME(1, 0) FRAME(2, 1) FRAME(3, 2) FRAME(4, 3) FRAME(5, 4) FRAME(6, 5) FRAME(7, 6) FRAME(8, 7)
FRAME(9, 8) FRAME(10, 9) FRAME(11, 10) FRAME(12, 11) FRAME(13, 12) FRAME(14, 13) FRAME(15, 14)
FRAME(16, 15) FRAME(17, 16) FRAME(18, 17) FRAME(19, 18) FRAME(20, 19) FRAME(21, 20) FRAME(22, 21)
FRAME(23, 22) FRAME(24, 23) FRAME(25, 24) FRAME(26, 25) FRAME(27, 26) FRAME(28, 27) FRAME(29, 28)
FRAME(30, 29) FRAME(31, 30)

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  messages = !strcmp(argv[1], "message");
  long rounds = atol(argv[2]);
  frame_31(rounds / 10);
  double start = MPI_Wtime();
  long calls = frame_31(rounds);
  printf("result %.3f\n", (MPI_Wtime() - start) * 1e9 / calls);
  MPI_Finalize();
}
