/* Three ranks: messages on communicators whose ranks are not the world's. */
#include "expect.h"

static int out[64], in[64];

/* Each member sends `ints` + its world rank to the next; `members` lists their world ranks. */
static void shift(MPI_Comm comm, int size, const int *members, int ints) {
  int me;
  MPI_Comm_rank(comm, &me);
  REQUIRE(members[me] == rank);
  int next = (me + 1) % size;
  SENDS_TO(members[next], 4 * (ints + rank), MPI_Sendrecv(out, ints + rank, MPI_INT, next, 0, in, 64, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE));
  SENDS(me == 0 ? 8 : 0, MPI_Bcast(in, 2, MPI_INT, 0, comm));
}

/* Each communicator is freed before the next is made, which then tends to get its handle. */
static void one_after_another(void) {
  const int world[] = {0, 1, 2}, reversed[] = {2, 1, 0}, pair[] = {2, 0};
  MPI_Comm comm;
  MPI_Group everyone, group;
  CALL(MPI_Comm_dup(WORLD, &comm));
  shift(comm, 3, world, 1);
  CALL(MPI_Comm_free(&comm));
  CALL(MPI_Comm_split(WORLD, 0, -rank, &comm));
  shift(comm, 3, reversed, 4);
  CALL(MPI_Comm_free(&comm));
  CALL(MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &comm));
  shift(comm, 3, world, 7);
  CALL(MPI_Comm_free(&comm));
  CALL(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm));
  shift(comm, 3, reversed, 10);
  CALL(MPI_Comm_free(&comm));

  CALL(MPI_Comm_group(WORLD, &everyone));
  CALL(MPI_Group_incl(everyone, 2, pair, &group));
  CALL(MPI_Comm_create(WORLD, group, &comm));
  REQUIRE((comm == MPI_COMM_NULL) == (rank == 1));
  if (rank != 1) {
    shift(comm, 2, pair, 13);
    CALL(MPI_Comm_free(&comm));
    CALL(MPI_Comm_create_group(WORLD, group, 5, &comm));
    shift(comm, 2, pair, 16);
    CALL(MPI_Comm_free(&comm));
  }
  CALL(MPI_Group_free(&group));
  CALL(MPI_Group_free(&everyone));
}

/* Twins have the same members. Ranks complete them, and first use them, in different orders. */
static void twins(void) {
  MPI_Comm twin[2];
  MPI_Request requests[2];
  int first = rank % 2, second = 1 - first;
  for (int i = 0; i < 2; i++)
    CALL(MPI_Comm_idup(WORLD, &twin[i], &requests[i]));
  CALL(MPI_Wait(&requests[first], MPI_STATUS_IGNORE));
  CALL(MPI_Wait(&requests[second], MPI_STATUS_IGNORE));
  if (rank == 0) {
    SENDS_TO(1, 4, MPI_Send(out, 1, MPI_INT, 1, 0, twin[0]));
    SENDS_TO(1, 8, MPI_Send(out, 2, MPI_INT, 1, 0, twin[1]));
  } else if (rank == 1) {
    CALL(MPI_Recv(in, 64, MPI_INT, 0, 0, twin[1], MPI_STATUS_IGNORE));
    CALL(MPI_Recv(in, 64, MPI_INT, 0, 0, twin[0], MPI_STATUS_IGNORE));
  }
  for (int i = 0; i < 2; i++)
    CALL(MPI_Comm_free(&twin[i]));
}

static void freed_while_receiving(void) {
  MPI_Comm reversed;
  MPI_Request request;
  CALL(MPI_Comm_split(WORLD, 0, -rank, &reversed));
  if (rank == 2)
    SENDS_TO(0, 12, MPI_Send(out, 3, MPI_INT, 2, 0, reversed));
  if (rank == 0)
    CALL(MPI_Irecv(in, 64, MPI_INT, MPI_ANY_SOURCE, 0, reversed, &request));
  CALL(MPI_Comm_free(&reversed));
  if (rank == 0)
    CALL(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

/* Calls made inside another MPI call are part of that call, and have no rows. */
static int free_inner(MPI_Comm outer, int key, void *inner, void *state) {
  return MPI_Comm_free(inner);
}

/* As libraries do: a private communicator, freed by the callback of an attribute. */
static void freed_by_a_callback(void) {
  const int world[] = {0, 1, 2}, reversed[] = {2, 1, 0};
  MPI_Comm inner, next;
  int key;
  CALL(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL));
  CALL(MPI_Comm_split(WORLD, 0, -rank, &inner));
  CALL(MPI_Comm_set_attr(WORLD, key, &inner));
  shift(inner, 3, reversed, 19);
  CALL(MPI_Comm_delete_attr(WORLD, key));
  CALL(MPI_Comm_dup(WORLD, &next));
  shift(next, 3, world, 22);
  CALL(MPI_Comm_free(&next));
}

int main(void) {
  START(3);
  one_after_another();
  twins();
  freed_while_receiving();
  freed_by_a_callback();
  FINISH();
}
