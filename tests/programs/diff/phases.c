/* Phases of known CPU time. -DEDITED stands for an edit that shifts lines and changes the work. */
#include <mpi.h>
#include <time.h>

static volatile double sink;

static double cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

#define SPIN(seconds)                                   \
    for (double end = cpu_s() + (seconds); cpu_s() < end;) \
        for (int i = 0; i < 200000; i++) sink += 1

#ifdef EDITED
#line 117
#endif

__attribute__((noinline)) static void steady(double seconds) { SPIN(seconds); }
__attribute__((noinline)) static void growing(double seconds) { SPIN(seconds); }
#ifdef EDITED
__attribute__((noinline)) static void added(void) { SPIN(0.3); }
#else
__attribute__((noinline)) static void removed(void) { SPIN(0.3); }
#endif

__attribute__((noinline)) static void reduce(int first, int second) {
    double in[2] = {0}, out[2];
    for (int i = 0; i < first; i++)
        MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* first */
    for (int i = 0; i < second; i++)
        MPI_Allreduce(in, out, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* second */
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    steady(0.3);
#ifdef EDITED
    growing(0.7);
    added();
    reduce(10, 50);
    MPI_Barrier(MPI_COMM_WORLD);
#else
    growing(0.2);
    removed();
    reduce(10, 20);
#endif
    MPI_Finalize();
}
