/* Rank 1 is late at a barrier, in the way that the argument names; with "two", ranks 1 and 3 are.
   Prints the greatest time outside MPI less the mean. */
#include "../../../examples/example.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 10 };

static volatile double sink;

__attribute__((noinline)) static void compute(long terms) {
    double value = 0;
    for (long term = 0; term < terms; term++) value = 0.999 * value + 1;
    sink = value;
}

static void nap(void) { usleep(50000); }

static void allocate(void) {
    for (int block = 0; block < 2000; block++) {
        void *volatile memory = malloc(64);
        compute(10000);
        free(memory);
    }
}

static void read_randomness(void) {
    static char buffer[1 << 20];
    int file = open("/dev/urandom", O_RDONLY);
    for (double end = cpu_seconds() + 0.04; cpu_seconds() < end;)
        if (read(file, buffer, sizeof buffer) < 0) abort();
    close(file);
}

static void poll_at_barrier(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *way = argc > 1 ? argv[1] : "work";
    int is_late = rank == 1 || (rank == 3 && !strcmp(way, "two"));
    /* Without samples, Purlin has only the wall clock too. */
    int by_wall = !strcmp(way, "sleep") || !strcmp(way, "wall");
    clockid_t clock = by_wall ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;

    double work_s = 0;
    for (int step = 0; step < STEPS; step++) {
        double start = seconds(clock);
        if (is_late && !strcmp(way, "sleep")) nap();
        else if (is_late && !strcmp(way, "heap")) allocate();
        else if (is_late && !strcmp(way, "io")) read_randomness();
        else if (!strcmp(way, "threads")) {
#pragma omp parallel num_threads(is_late ? 2 : 1)
            compute(is_late ? 20000000 : 0);
        } else compute(is_late ? 20000000 : 2000000);
        work_s += seconds(clock) - start;
        if (!strcmp(way, "poll")) poll_at_barrier();
        else MPI_Barrier(MPI_COMM_WORLD);
    }
    print_imbalance(work_s);
    if (is_late && !strcmp(way, "hang")) {
        puts("hanging");
        fflush(stdout);
        for (;;) compute(1000000);
    }
    return MPI_Finalize();
}
