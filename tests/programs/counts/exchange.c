/* Each rank does the same work of its own, whatever the number of exchanges in argv[1]. */
#include <mpi.h>
#include <stdlib.h>

void sse(char *);

enum { BYTES = 1 << 16 };
static _Alignas(64) char sent[BYTES], received[BYTES];

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = atoi(argv[1]); i > 0; i--) {
        double one = 1, sum;
        MPI_Sendrecv(sent, BYTES, MPI_CHAR, (rank + 1) % size, 0, received, BYTES, MPI_CHAR,
                     MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 100 * (rank + 1); i++) sse(sent);
    MPI_Finalize();
    return 0;
}
