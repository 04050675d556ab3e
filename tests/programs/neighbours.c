/* Three ranks: neighbourhood collectives on each kind of topology. */
#include "collective_forms.h"

static int out[64], in[64];

/* `real` is the number of blocks that go to a rank other than MPI_PROC_NULL. */
static void exchange(MPI_Comm comm, int real) {
  const Count threes[2] = {3, 3};
  const Displacement places[2] = {0, 8};
  const MPI_Aint byte_places[2] = {0, 64};
  const MPI_Datatype doubles[2] = {MPI_DOUBLE, MPI_DOUBLE};
  EACH_FORM(20, Neighbor_allgather, Ineighbor_allgather, out, 5, MPI_INT, in, 5, MPI_INT, comm);
  EACH_FORM(12, Neighbor_allgatherv, Ineighbor_allgatherv, out, 3, MPI_INT, in, threes, places, MPI_INT, comm);
  EACH_FORM(8 * real, Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
  EACH_FORM(12 * real, Neighbor_alltoallv, Ineighbor_alltoallv, out, threes, places, MPI_INT, in, threes, places, MPI_INT, comm);
  EACH_FORM(24 * real, Neighbor_alltoallw, Ineighbor_alltoallw, out, threes, byte_places, doubles, in, threes, byte_places, doubles, comm);
  CALL(MPI_Comm_free(&comm));
}

static void open_line(void) {
  int length = 0, periodic = 0, keep = 1, left, right;
  MPI_Comm line, same;
  CALL(MPI_Dims_create(3, 1, &length));
  CALL(MPI_Cart_create(WORLD, 1, &length, &periodic, 0, &line));
  CALL(MPI_Cart_shift(line, 0, 1, &left, &right));
  /* One int goes left and four go right; the ends each lack one neighbour. */
  const Count sent[2] = {1, 4}, received[2] = {4, 1};
  const Displacement places[2] = {0, 8};
  long bytes = 4 * (left != MPI_PROC_NULL) + 16 * (right != MPI_PROC_NULL);
  EACH_FORM(bytes, Neighbor_alltoallv, Ineighbor_alltoallv, out, sent, places, MPI_INT, in, received, places, MPI_INT, line);
  CALL(MPI_Cart_sub(line, &keep, &same));
  CALL(MPI_Comm_free(&line));
  exchange(same, rank == 1 ? 2 : 1);
}

static void graphs(void) {
  MPI_Comm comm;
  const int ends[3] = {2, 3, 4}, star[4] = {1, 2, 0, 0}, weights[2] = {1, 1};
  CALL(MPI_Graph_create(WORLD, 3, ends, star, 0, &comm));
  exchange(comm, rank == 0 ? 2 : 1);

  /* 0 -> 1, 0 -> 2, 1 -> 2, 2 -> 0: degrees in and out differ. */
  const int to[3][2] = {{1, 2}, {2}, {0}}, from[3][2] = {{2}, {0}, {0, 1}};
  int outward = rank == 0 ? 2 : 1, inward = rank == 2 ? 2 : 1;
  CALL(MPI_Dist_graph_create_adjacent(WORLD, inward, from[rank], weights, outward, to[rank], weights, MPI_INFO_NULL, 0, &comm));
  exchange(comm, outward);
  CALL(MPI_Dist_graph_create(WORLD, 1, &rank, &outward, to[rank], weights, MPI_INFO_NULL, 0, &comm));
  SENDS(8 * outward, SIZED(MPI_Neighbor_alltoall)(out, 2, MPI_INT, in, 2, MPI_INT, comm));
  CALL(MPI_Comm_free(&comm));
}

int main(void) {
  START(3);
  open_line();
  graphs();
  FINISH();
}
