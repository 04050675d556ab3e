/* A shared library that calls MPI and calls back. -DWORK=name renames its inner function. */
#include <mpi.h>

#ifndef WORK
#define WORK library_scan
#endif

static volatile int returns;

static __attribute__((noinline)) void WORK(void) {
  int value = 1, sum;
  MPI_Scan(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  returns++;
}

void library_apply(void (*action)(void)) {
  WORK();
  if (action) action();
  returns++;
}
