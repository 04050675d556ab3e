/* Works by sleeping, in the pattern that its argument names. Each thread prints "worked RANK S",
   and each rank "span RANK S", by its own clock. Without USE_MPI it is rank 0 alone. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

static int rank;
static __thread double worked_s;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void work(int milliseconds) {
    double start = now();
    usleep(1000 * milliseconds);
    worked_s += now() - start;
}

#ifdef _OPENMP
#include <omp.h>

static void teams(void) {
    work(100);
#pragma omp parallel num_threads(2)
    {
        work((omp_get_thread_num() == 0 ? 300 : 100) * (1 + rank));
        printf("worked %d %f\n", rank, worked_s);
    }
}
#endif

int main(int argc, char **argv) {
#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)
#ifdef USE_MPI
    int provided, token = 0;
    /* Time before MPI_Init does not count. */
    usleep(200000);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (IS("paused") || (IS("one-paused") && rank == 0)) MPI_Pcontrol(0);
    if (IS("paused") || IS("one-paused")) {
        usleep(300000 * rank);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pcontrol(1);
    }
#endif
    double start = now();
#ifdef _OPENMP
    teams();
#else
    if (IS("turns")) {
        if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(400);
        if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        work(rank == 0 ? 200 : 600);
    }
    printf("worked %d %f\n", rank, worked_s);
#endif
#ifdef USE_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    printf("span %d %f\n", rank, now() - start);
#ifdef USE_MPI
    MPI_Finalize();
#endif
}
