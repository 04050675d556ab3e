/* One rank calls MPI below awkward frames: a variable-length array, a realigned stack, recursion,
 * and a callback from libc. glibc's backtrace writes the true return addresses to "backtraces",
 * one line a call, as offsets in their files and without the frame that makes the call. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa)) static
static FILE *out;

FRAME int leaf(void) {
  void *frames[32];
  Dl_info module;
  int count = backtrace(frames, 32);
  for (int i = 1; i < count && dladdr(frames[i], &module); i++)
    fprintf(out, "%ld ", (char *)frames[i] - (char *)module.dli_fbase);
  fputc('\n', out);
  return MPI_Barrier(MPI_COMM_WORLD) + 1;
}

FRAME int variable(int size) {
  volatile char room[size];
  room[0] = leaf();
  return room[0];
}

FRAME int realigned(int size) {
  _Alignas(256) volatile char aligned[8];
  volatile char room[size];
  aligned[0] = room[0] = variable(size);
  return aligned[0];
}

FRAME int recursive(int levels) {
  volatile int result = levels ? recursive(levels - 1) : realigned(100);
  return result;
}

FRAME int compare(const void *a, const void *b) { return recursive(2) - 1; }

int main(void) {
  int pair[2] = {0};
  MPI_Init(NULL, NULL);
  out = fopen("backtraces", "w");
  for (int round = 1; round <= 3; round++) {
    variable(1000 * round);
    realigned(1000 * round);
    recursive(round);
    recursive(40);
    qsort(pair, 2, sizeof *pair, compare);
  }
  fclose(out);
  MPI_Finalize();
}
