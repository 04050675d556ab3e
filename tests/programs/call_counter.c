/* A plain PMPI tool, as a second opinion on a real application. Writes counted.<rank>, with
 * a line "call calls bytes" for each function below. */
#include <mpi.h>
#include <stdio.h>

static struct { const char *name; long calls, bytes; } totals[] = {
    {"MPI_Send"}, {"MPI_Sendrecv"}, {"MPI_Allreduce"}, {"MPI_Irecv"}, {"MPI_Wait"}, {"MPI_Barrier"}};

static void count(int which, int elements, MPI_Datatype type) {
  int size;
  PMPI_Type_size(type, &size);
  totals[which].calls++;
  totals[which].bytes += (long)elements * size;
}

int MPI_Send(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  count(0, n, type);
  return PMPI_Send(data, n, type, to, tag, comm);
}

int MPI_Sendrecv(const void *out, int n, MPI_Datatype type, int to, int tag, void *in, int room,
                 MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status) {
  count(1, n, type);
  return PMPI_Sendrecv(out, n, type, to, tag, in, room, in_type, from, in_tag, comm, status);
}

int MPI_Allreduce(const void *out, void *in, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  count(2, n, type);
  return PMPI_Allreduce(out, in, n, type, op, comm);
}

int MPI_Irecv(void *data, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
  totals[3].calls++;
  return PMPI_Irecv(data, n, type, from, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  totals[4].calls++;
  return PMPI_Wait(request, status);
}

int MPI_Barrier(MPI_Comm comm) {
  totals[5].calls++;
  return PMPI_Barrier(comm);
}

int MPI_Finalize(void) {
  char name[32];
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(name, sizeof name, "counted.%d", rank);
  FILE *out = fopen(name, "w");
  for (size_t i = 0; i < sizeof totals / sizeof *totals; i++)
    fprintf(out, "%s %ld %ld\n", totals[i].name, totals[i].calls, totals[i].bytes);
  fclose(out);
  return PMPI_Finalize();
}
