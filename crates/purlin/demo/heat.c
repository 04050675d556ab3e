/* Heat spreading along a rod that is shared out badly: each rank has more cells than the last,
 * so the lower ranks wait for the higher ones. `purlin demo` compiles and measures it. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 1000, STEPS_PER_CHECK = 10, CELLS_OF_RANK_0 = 200000 };

static void exchange_halo(double *rod, int cells, int rank, int ranks) {
  int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(&rod[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(&rod[cells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(&rod[1], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(&rod[cells], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

/* Returns how much the rod changed. */
static double diffuse(double *rod, int cells) {
  double change = 0, before = rod[0];
  for (int i = 1; i <= cells; i++) {
    double step = 0.25 * (before - 2 * rod[i] + rod[i + 1]);
    before = rod[i];
    rod[i] += step;
    change += fabs(step);
  }
  return change;
}

static double total_change(double change) {
  double total;
  MPI_Allreduce(&change, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int cells = CELLS_OF_RANK_0 * (1 + 2 * rank);
  double *rod = malloc((cells + 2) * sizeof *rod), total = 0;
  if (!rod)
    return MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 0; i < cells + 2; i++)
    rod[i] = 20 + i % 100;

  for (int step = 1; step <= STEPS; step++) {
    exchange_halo(rod, cells, rank, ranks);
    double change = diffuse(rod, cells);
    if (step % STEPS_PER_CHECK == 0)
      total = total_change(change);
  }
  if (rank == 0)
    printf("heat: the last of %d steps changed the rod by %.0f degrees in all\n", STEPS, total);
  free(rod);
  MPI_Finalize();
  return 0;
}
