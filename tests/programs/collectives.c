/* Three ranks: every collective in every form, with and without MPI_IN_PLACE. Arguments that MPI
 * ignores are null, so a tool that reads them fails. */
#include "collective_forms.h"

#define NO_TYPE MPI_DATATYPE_NULL
enum { ROOT = 1 };
static int out[64], in[64];
static const Count counts[3] = {2, 3, 5};
static const Displacement places[3] = {0, 8, 16}, byte_places[3] = {0, 64, 128};

static void from_the_root(void) {
  int root = rank == ROOT;
  MPI_Datatype sent = root ? MPI_INT : NO_TYPE;
  in[6] = rank;
  EACH_FORM(root ? 28 : 0, Bcast, Ibcast, in, 7, MPI_INT, ROOT, WORLD);
  REQUIRE(in[6] == ROOT);
  starts = 1; /* MPICH 4.0 and Intel MPI fail when a persistent scatter starts again. */
  EACH_FORM(root ? 48 : 0, Scatter, Iscatter, out, 4, sent, in, 4, MPI_INT, ROOT, WORLD);
  REQUIRE(in[0] == 100 * ROOT + 4 * rank);
  EACH_FORM(root ? 48 : 0, Scatter, Iscatter, out, 4, sent, root ? MPI_IN_PLACE : in, root ? 0 : 4, root ? NO_TYPE : MPI_INT, ROOT, WORLD);
  starts = 2;
  EACH_FORM(root ? 40 : 0, Scatterv, Iscatterv, out, root ? counts : NULL, root ? places : NULL, sent, in, counts[rank], MPI_INT, ROOT, WORLD);
  REQUIRE(in[0] == 100 * ROOT + 8 * rank);
}

static void to_the_root(void) {
  int root = rank == ROOT;
  long mine = 4 * counts[rank];
  const void *in_place = root ? MPI_IN_PLACE : out;
  MPI_Datatype received = root ? MPI_INT : NO_TYPE, unless_in_place = root ? NO_TYPE : MPI_INT;
  EACH_FORM(24, Reduce, Ireduce, out, in, 6, MPI_INT, MPI_SUM, ROOT, WORLD);
  REQUIRE(!root || in[5] == 315);
  EACH_FORM(24, Reduce, Ireduce, in_place, in, 6, MPI_INT, MPI_MAX, ROOT, WORLD);
  EACH_FORM(20, Gather, Igather, out, 5, MPI_INT, in, 5, received, ROOT, WORLD);
  REQUIRE(!root || in[10] == 200);
  EACH_FORM(20, Gather, Igather, in_place, root ? 0 : 5, unless_in_place, in, 5, received, ROOT, WORLD);
  EACH_FORM(mine, Gatherv, Igatherv, out, counts[rank], MPI_INT, in, root ? counts : NULL, root ? places : NULL, received, ROOT, WORLD);
  EACH_FORM(mine, Gatherv, Igatherv, in_place, root ? 0 : counts[rank], unless_in_place, in, root ? counts : NULL, root ? places : NULL, received, ROOT, WORLD);
}

static void reductions(const void *from) {
  EACH_FORM(36, Allreduce, Iallreduce, from, in, 9, MPI_INT, MPI_MAX, WORLD);
  REQUIRE(from == MPI_IN_PLACE || in[8] == 208);
  EACH_FORM(12, Scan, Iscan, from, in, 3, MPI_INT, MPI_MAX, WORLD);
  EACH_FORM(16, Exscan, Iexscan, from, in, 4, MPI_INT, MPI_MAX, WORLD);
  EACH_FORM(40, Reduce_scatter, Ireduce_scatter, from, in, counts, MPI_INT, MPI_MAX, WORLD);
  EACH_FORM(24, Reduce_scatter_block, Ireduce_scatter_block, from, in, 2, MPI_INT, MPI_MAX, WORLD);
}

static void among_all(void) {
  const Count mine[3] = {counts[rank], counts[rank], counts[rank]};
  const MPI_Datatype types[3] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
  const MPI_Datatype my_types[3] = {types[rank], types[rank], types[rank]};
  EACH_FORM(16, Allgather, Iallgather, out, 4, MPI_INT, in, 4, MPI_INT, WORLD);
  REQUIRE(in[8] == 200);
  EACH_FORM(4 * mine[0], Allgatherv, Iallgatherv, out, mine[0], MPI_INT, in, counts, places, MPI_INT, WORLD);
  EACH_FORM(60, Alltoall, Ialltoall, out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
  REQUIRE(in[10] == 200 + 5 * rank);
  EACH_FORM(40, Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
  EACH_FORM(2 + 12 + 40, Alltoallw, Ialltoallw, out, counts, byte_places, types, in, mine, byte_places, my_types, WORLD);
}

static void among_all_in_place(void) {
  /* Ranks i and j swap 1 + i + j elements. */
  const Count swapped[3] = {1 + rank, 2 + rank, 3 + rank};
  const MPI_Datatype types[3] = {MPI_SHORT, MPI_SHORT, MPI_SHORT};
  long elements = 6 + 3 * rank;
  EACH_FORM(16, Allgather, Iallgather, MPI_IN_PLACE, 0, NO_TYPE, in, 4, MPI_INT, WORLD);
  EACH_FORM(4 * counts[rank], Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, MPI_INT, WORLD);
  EACH_FORM(60, Alltoall, Ialltoall, MPI_IN_PLACE, 0, NO_TYPE, in, 5, MPI_INT, WORLD);
  EACH_FORM(4 * elements, Alltoallv, Ialltoallv, MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, swapped, places, MPI_INT, WORLD);
  EACH_FORM(2 * elements, Alltoallw, Ialltoallw, MPI_IN_PLACE, NULL, NULL, NULL, in, swapped, byte_places, types, WORLD);
}

static void barriers(void) {
  MPI_Request two[2];
  CALL(MPI_Barrier(WORLD));
  PERSISTENT(0, MPI_Barrier_init, WORLD);
  /* Collectives match in the order in which they start, not in which they complete. */
  CALL(MPI_Ibarrier(WORLD, &two[0]));
  SENDS(4, MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, &two[1]));
  CALL(MPI_Wait(&two[rank % 2], MPI_STATUS_IGNORE));
  CALL(MPI_Wait(&two[1 - rank % 2], MPI_STATUS_IGNORE));
}

int main(void) {
  START(3);
  for (int i = 0; i < 64; i++)
    out[i] = 100 * rank + i;
  from_the_root();
  to_the_root();
  reductions(out);
  reductions(MPI_IN_PLACE);
  among_all();
  among_all_in_place();
  barriers();
  CALL(SIZED(MPI_Reduce_local)(out, in, 4, MPI_INT, MPI_MAX));
  FINISH();
}
