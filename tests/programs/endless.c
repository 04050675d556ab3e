/* Each rank sends to itself until it is killed, and keeps the number of calls that have returned
 * in the mapped file returned.<rank>. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  char name[32];
  int rank, out = 0, in;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(name, sizeof name, "returned.%d", rank);
  int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (ftruncate(file, sizeof(long)))
    return 1;
  volatile long *returned = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (;;) {
    MPI_Sendrecv(&out, 1, MPI_INT, rank, 0, &in, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (++*returned == 50000) {
      puts("ready");
      fflush(stdout);
    }
  }
}
