/* A small call tree to filter. With -DWITH_MPI, `exchange` passes a message round the ranks. */
#include "check.h"
#ifdef WITH_MPI
#include <mpi.h>
#endif

NOINLINE static void add(void) { __asm__ volatile(""); }

NOINLINE static void norm(void) {
  add();
  add();
}

NOINLINE static void exchange(void) {
#ifdef WITH_MPI
  int rank, size, got;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  REQUIRE((got + 1) % size == rank);
#endif
}

NOINLINE static void solve(void) {
  for (int step = 0; step < 10; step++) {
    norm();
    exchange();
  }
}

int main(void) {
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#endif
  norm();
  solve();
  exchange();
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  puts("ok");
}
