/* Prints which MPI functions exist, as programs ask that use them only if they do.
 * With -DSTART_MPI it is linked to an MPI. */
#include <stdio.h>

#define ASK(name)                                                                                  \
  extern int name() __attribute__((weak));                                                         \
  printf("%s %d\n", #name, name != NULL)

int MPI_Init(int *, char ***), MPI_Finalize(void);

int main(void) {
#ifdef START_MPI
  MPI_Init(NULL, NULL);
  MPI_Finalize();
#endif
  ASK(MPI_Barrier);
  ASK(PMPI_Barrier);
  ASK(MPI_Send_c);
  ASK(MPI_Session_init);
  ASK(mpi_barrier_);
}
