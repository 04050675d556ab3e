/* Built with -finstrument-functions, which leaves one function out. */
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) static void instrumented(int rounds, int bytes) {
  for (int i = 0; i < rounds; i++) {
    void *volatile block = malloc(bytes);
    free(block);
  }
}

__attribute__((noipa, no_instrument_function)) void left_out(void) {
  instrumented(3, 100);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(void) {
  MPI_Init(NULL, NULL);
  for (int i = 0; i < 10; i++)
    left_out();
  MPI_Finalize();
}
