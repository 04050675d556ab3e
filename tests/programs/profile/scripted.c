/* Does on 2 ranks what the letters of argv[1] say:
 *   0-9  MPI_Pcontrol          b  a barrier             s  rank 0 sends rank 1 100 bytes
 *   z    sleep for 0.5 s       l  only rank 0 sleeps    x  exit without MPI_Finalize
 *   w    rank 1 waits for a message with tag 42 that never comes, and rank 0 is killed */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank;
  char data[100] = {0};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const char *step = argv[1]; *step; step++) {
    if (*step >= '0' && *step <= '9') MPI_Pcontrol(*step - '0');
    if (*step == 'b') MPI_Barrier(MPI_COMM_WORLD);
    if (*step == 's' && rank == 0) MPI_Send(data, 100, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (*step == 's' && rank == 1) MPI_Recv(data, 100, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (*step == 'z' || (*step == 'l' && rank == 0)) usleep(500000);
    if (*step == 'x') exit(0);
    if (*step == 'w' && rank == 1) MPI_Recv(data, 1, MPI_BYTE, 0, 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (*step == 'w') {
      sleep(1);
      raise(SIGKILL);
    }
  }
  MPI_Finalize();
  return 0;
}
