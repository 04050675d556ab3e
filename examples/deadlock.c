/* A deadlock: each rank of a ring sends before it receives. Small messages are buffered, so the
   first rounds pass; then the messages outgrow the buffers and every MPI_Send waits for a receive
   that never comes. Ask `purlin status` while it hangs, or after you have killed it.
   With --mended, MPI_Sendrecv does both at once. */
#include "example.h"

enum { MOST_VALUES = 1 << 20, HALO = 7 };

static double out[MOST_VALUES], in[MOST_VALUES];

static void exchange(int count, int left, int right) {
    MPI_Send(out, count, MPI_DOUBLE, right, HALO, MPI_COMM_WORLD);
    MPI_Recv(in, count, MPI_DOUBLE, left, HALO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;

    for (int count = 1; count <= MOST_VALUES; count *= 1024) {
        if (rank == 0) printf("exchanging %d values\n", count);
        fflush(stdout);
        if (is_mended(argc, argv))
            MPI_Sendrecv(out, count, MPI_DOUBLE, right, HALO, in, count, MPI_DOUBLE, left, HALO,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            exchange(count, left, right);
    }
    MPI_Finalize();
}
