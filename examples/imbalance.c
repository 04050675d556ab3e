/* Load imbalance: the middle rank has four times the cells of any other.
   With --mended, the same cells are shared out evenly. */
#include "example.h"

enum { STEPS = 20, CELLS = 20000, DEGREE = 500 };

static double poly(long cells) {
    double sum = 0;
    for (long cell = 0; cell < cells; cell++) {
        double x = (double)cell / cells, y = 0;
        for (int power = 0; power < DEGREE; power++) y = y * x + 1;
        sum += y;
    }
    return sum;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long cells = rank == size / 2 ? 4 * CELLS : CELLS;
    if (is_mended(argc, argv)) cells = (size + 3L) * CELLS / size;

    double work_s = 0;
    for (int step = 0; step < STEPS; step++) {
        double start = cpu_seconds(), part = poly(cells), total;
        work_s += cpu_seconds() - start;
        MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    print_imbalance(work_s);
    return MPI_Finalize();
}
