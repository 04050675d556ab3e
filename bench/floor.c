/* The least that a timing wrapper can do: read the time-stamp counter twice. */
#include <mpi.h>
#include <x86intrin.h>

static volatile unsigned long long ticks;

#define TIMED(call)                                                                                \
  unsigned long long start = __rdtsc();                                                            \
  int result = call;                                                                               \
  ticks += __rdtsc() - start;                                                                      \
  return result

int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
  TIMED(PMPI_Irecv(data, count, type, source, tag, comm, request));
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int target, int tag, MPI_Comm comm) {
  TIMED(PMPI_Send(data, count, type, target, tag, comm));
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) { TIMED(PMPI_Wait(request, status)); }

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  TIMED(PMPI_Allreduce(out, in, count, type, op, comm));
}
