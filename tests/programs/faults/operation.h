/* One operation leaves a mark in every mode: a function's call, a `wait`, a block of 4321 bytes, a
   write of one byte to `sink`, and one FLOP. With MPI it is a barrier too. */
#include "../threads/common.h"
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static int sink;

__attribute__((noinline)) static double operation(double sum) {
  void *volatile block = malloc(4321);
  REQUIRE(block && wait(NULL) == -1 && errno == ECHILD && write(sink, "", 1) == 1);
  free(block);
#ifdef WITH_MPI
  MPI_Barrier(MPI_COMM_WORLD);
#endif
  return sum + 0.5;
}

static inline void open_sink(void) { REQUIRE((sink = open("/dev/null", O_WRONLY)) >= 0); }

/* The words of the file `ledger`, which outlast a kill. */
static inline volatile long *map_ledger(void) {
  void *words = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open("ledger", O_RDWR), 0);
  REQUIRE(words != MAP_FAILED);
  return words;
}
