/* Two ranks that never call MPI_Init, so MPI_COMM_WORLD must not be touched. */
#include "expect.h"

int main(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm, reversed;
  int out[8] = {0}, in[8];
  CALL(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
  CALL(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
  CALL(MPI_Comm_create_from_group(group, "purlin.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
  join(comm, 2);
  SENDS(12, MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, comm));
  CALL(MPI_Comm_split(comm, 0, -rank, &reversed));
  if (rank == 0)
    SENDS_TO(1, 20, MPI_Send(out, 5, MPI_INT, 0, 0, reversed));
  else
    CALL(MPI_Recv(in, 8, MPI_INT, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE));
  CALL(MPI_Comm_free(&reversed));
  CALL(MPI_Comm_free(&comm));
  CALL(MPI_Group_free(&group));
  CALL(MPI_Session_finalize(&session));
  write_expected();
}
