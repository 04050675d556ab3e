/* Imbalance that moves: in each step another rank has the front, with four times the work. The
   totals are even, so only a trace shows it. With --mended, each step is shared out evenly. */
#include "example.h"

enum { ROUNDS = 10, TERMS = 5000000 };

static double refine(double value, long terms) {
    for (long term = 0; term < terms; term++) value = 0.999 * value + 1;
    return value;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double front_s = 0, rest_s = 0, total = 0;
    for (int step = 0; step < ROUNDS * size; step++) {
        int has_front = step % size == rank;
        long terms = has_front ? 4 * TERMS : TERMS;
        if (is_mended(argc, argv)) terms = (size + 3L) * TERMS / size;
        double start = cpu_seconds(), part = refine(total, terms);
        *(has_front ? &front_s : &rest_s) += cpu_seconds() - start;
        MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    /* The steps last as long as all ranks' fronts; shared out, as long as one rank's work. */
    print_waste(size * front_s - (front_s + rest_s));
    return MPI_Finalize();
}
