/* Built once for each -DNAME, with the same layout, so that the copies share addresses. */
#include <mpi.h>

int NAME(void) { return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS; }
