/* A deterministic program whose counts are set when it is built. Its ranks wait for each other for
   a time that changes from run to run. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef MESSAGES
#define MESSAGES 100
#endif
#ifndef BLOCKS
#define BLOCKS 1000
#endif
#ifndef SUMS
#define SUMS 100000
#endif

static volatile double sum;
static void *volatile block;

__attribute__((noinline)) void add(void) {
    for (int i = 0; i < SUMS; i++) sum += 1.5;
}

__attribute__((noinline)) void churn(void) {
    for (int i = 0; i < BLOCKS; i++) {
        block = malloc(16 + i);
        memset(block, 1, 16 + i);
        free(block);
    }
}

int main(int argc, char **argv) {
    int rank;
    char buffer[64] = {0};
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    usleep(getpid() % 20 * 1000);
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0) MPI_Send(buffer, 64, MPI_CHAR, 1, 0, copy);
        if (rank == 1) MPI_Recv(buffer, 64, MPI_CHAR, 0, 0, copy, MPI_STATUS_IGNORE);
    }
    add();
    churn();
    MPI_Comm_free(&copy);
    MPI_Finalize();
}
