/* Two ranks: calls that fail are counted, send nothing, and raise exactly their own error. */
#include "expect.h"

static int raised, out[8], in[8];

static void count_error(MPI_Comm *comm, int *code, ...) { raised++; }

static void bad_arguments(MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  int peer = 1 - rank;
  FAILS(MPI_Send(out, 1, MPI_INT, 1000000, 0, comm));
  FAILS(MPI_Send(out, -1, MPI_INT, peer, 0, comm));
  FAILS(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm));
  FAILS(MPI_Isend(out, 1, MPI_INT, peer, -5, comm, &request));
  FAILS(MPI_Recv(in, 1, MPI_INT, 1000000, 0, comm, MPI_STATUS_IGNORE));
  FAILS(MPI_Irecv(in, 1, MPI_DATATYPE_NULL, peer, 0, comm, &request));
  FAILS(MPI_Bcast(out, 1, MPI_INT, 1000000, comm));
  FAILS(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, comm));
  /* The failed calls took no place in the order of messages. */
  SENDS_TO(peer, 12, MPI_Sendrecv(out, 3, MPI_INT, peer, 0, in, 8, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE));
  SENDS(8, MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, comm));
}

int main(void) {
  MPI_Comm lenient;
  MPI_Errhandler counting;
  MPI_File file;
  START(2);
  /* The world stays fatal here: a tool that asks MPI about a bad argument ends the job. */
  CALL(MPI_Comm_dup(WORLD, &lenient));
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  bad_arguments(lenient);

  MPI_Comm_create_errhandler(count_error, &counting);
  MPI_Comm_set_errhandler(WORLD, counting);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, counting);
  bad_arguments(WORLD);
  REQUIRE(raised == 8);
  FAILS(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  FAILS(MPI_Barrier(MPI_COMM_NULL));
  FAILS(MPI_Wait(NULL, MPI_STATUS_IGNORE));
  FAILS(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
  REQUIRE(raised == 12);
  FAILS(MPI_File_open(WORLD, "no/such/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  FINISH();
}
