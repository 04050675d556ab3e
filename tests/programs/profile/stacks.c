/* MPI calls beneath inlined functions, a deep recursion, and a shared library. */
#include <mpi.h>

void library_apply(void (*action)(void));

/* Touched after each call, so that none becomes a jump. */
static volatile int returns;

static inline __attribute__((always_inline)) void inner(void) {
  MPI_Barrier(MPI_COMM_WORLD);
}

static inline __attribute__((always_inline)) void outer(void) {
  inner(); /* from outer */
}

static __attribute__((noinline)) void descend(int levels) {
  int value = 0;
  if (levels == 0)
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  else
    descend(levels - 1);
  returns++;
}

static void callback(void) {
  int value = 1, sum;
  MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  returns++;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  outer(); /* first */
  outer(); /* second */
  descend(20);
  descend(40);
  library_apply(callback);
  MPI_Finalize();
  return 0;
}
