/* Three ranks: an intercommunicator between the pair {2, 0} and the single rank 1. The groups
 * differ in size, so a tool that confuses them counts the wrong bytes. */
#include "collective_forms.h"

static int out[64], in[64];
static const Count counts[2] = {3, 5};
static const Displacement places[2] = {0, 8};

static void messages(MPI_Comm inter) {
  if (rank == 1) {
    SENDS_TO(2, 4, MPI_Send(out, 1, MPI_INT, 0, 0, inter));
    SENDS_TO(0, 8, MPI_Send(out, 2, MPI_INT, 1, 0, inter));
    for (int i = 0; i < 2; i++)
      CALL(MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE));
  } else {
    CALL(MPI_Recv(in, 64, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE));
    SENDS_TO(1, 4 * (5 + rank), MPI_Send(out, 5 + rank, MPI_INT, 0, 0, inter));
  }
}

/* `root` is this rank's argument, and `leaves` the size of the group that lacks the root. */
static void rooted(MPI_Comm inter, int root, int leaves) {
  int me, is_root = root == MPI_ROOT, is_leaf = !is_root && root != MPI_PROC_NULL;
  MPI_Comm_rank(inter, &me);
  NONPERSISTENT(is_root ? 28 : 0, Bcast, Ibcast, in, 7, MPI_INT, root, inter);
  NONPERSISTENT(is_root ? 16 * leaves : 0, Scatter, Iscatter, out, 4, MPI_INT, in, 4, MPI_INT, root, inter);
  NONPERSISTENT(is_root ? (leaves == 2 ? 32 : 12) : 0, Scatterv, Iscatterv, out, counts, places, MPI_INT, in, counts[me], MPI_INT, root, inter);
  NONPERSISTENT(is_leaf ? 24 : 0, Reduce, Ireduce, out, in, 6, MPI_INT, MPI_SUM, root, inter);
  NONPERSISTENT(is_leaf ? 8 : 0, Gather, Igather, out, 2, MPI_INT, in, 2, MPI_INT, root, inter);
  NONPERSISTENT(is_leaf ? 4 * counts[me] : 0, Gatherv, Igatherv, out, counts[me], MPI_INT, in, counts, places, MPI_INT, root, inter);
}

static void unrooted(MPI_Comm inter) {
  const Count twos[2] = {2, 2}, eight[2] = {8, 1000};
  int remote = rank == 1 ? 2 : 1;
  CALL(MPI_Barrier(inter));
  NONPERSISTENT(12, Allreduce, Iallreduce, out, in, 3, MPI_INT, MPI_SUM, inter);
  NONPERSISTENT(20, Allgather, Iallgather, out, 5, MPI_INT, in, 5, MPI_INT, inter);
  NONPERSISTENT(12 * remote, Alltoall, Ialltoall, out, 3, MPI_INT, in, 3, MPI_INT, inter);
  NONPERSISTENT(8 * remote, Alltoallv, Ialltoallv, out, twos, places, MPI_INT, in, twos, places, MPI_INT, inter);
  /* These two are sized by the local group. */
  SENDS(32, MPI_Reduce_scatter(out, in, rank == 1 ? eight : counts, MPI_INT, MPI_SUM, inter));
  SENDS(16, MPI_Reduce_scatter_block(out, in, rank == 1 ? 4 : 2, MPI_INT, MPI_SUM, inter));
}

int main(void) {
  MPI_Comm local, inter, copy, merged;
  START(3);
  CALL(MPI_Comm_split(WORLD, rank == 1, -rank, &local));
  CALL(MPI_Intercomm_create(local, 0, WORLD, rank == 1 ? 2 : 1, 9, &inter));
  messages(inter);
  rooted(inter, rank == 1 ? MPI_ROOT : 0, 2);
  rooted(inter, rank == 0 ? MPI_ROOT : rank == 2 ? MPI_PROC_NULL : 1, 1);
  unrooted(inter);
  CALL(MPI_Comm_dup(inter, &copy));
  messages(copy);
  /* Merged, the order is 1, 2, 0. */
  CALL(MPI_Intercomm_merge(inter, rank != 1, &merged));
  if (rank == 1)
    SENDS_TO(0, 44, MPI_Send(out, 11, MPI_INT, 2, 0, merged));
  if (rank == 0)
    CALL(MPI_Recv(in, 64, MPI_INT, 0, 0, merged, MPI_STATUS_IGNORE));
  CALL(MPI_Comm_free(&merged));
  CALL(MPI_Comm_free(&copy));
  CALL(MPI_Comm_free(&inter));
  FINISH();
}
