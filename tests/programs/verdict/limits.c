/* Kernels whose limits are known: `limits NAME SECONDS [BYTES]` runs one for so much CPU time.
 * Build it with -O2 -fno-tree-vectorize. With -DWITH_MPI, rank 1 runs four times as long. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KERNEL __attribute__((noipa)) double
#define STEPS 200000

static struct node {
    struct node *next;
    double value, padding[6];
} *current;

/* Links all nodes in an order that no prefetcher knows. */
static void link_nodes(size_t bytes) {
    size_t count = 1;
    while (count * sizeof *current < bytes) count *= 2;
    current = aligned_alloc(64, count * sizeof *current);
    for (size_t i = 0; i < count; i++)
        current[i] = (struct node){&current[(i * 6364136223846793005u + 1442695041) % count], 1};
}

/* Each load waits for the one before. */
KERNEL chase(void) {
    double sum = 0;
    struct node *node = current;
    for (int i = 0; i < STEPS; i++) { sum += 0.5 * node->value; node = node->next; } /* chases */
    current = node;
    return sum;
}

/* Independent chains of scalar arithmetic, in registers. */
#define STEP(x) x = x * 0.999 + 0.25;
#define CHAINS STEP(a) STEP(b) STEP(c) STEP(d) STEP(e) STEP(f) STEP(g) STEP(h) STEP(j) STEP(k)
KERNEL scalar(void) {
    double a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, j = 9, k = 10;
    for (int i = 0; i < STEPS; i++) { CHAINS } /* computes */
    return a + b + c + d + e + f + g + h + j + k;
}

/* Fills a buffer with random numbers and turns them into Gaussian pairs, as NAS EP does. At the
 * core it has well under 1 FLOP for each byte. */
KERNEL gaussians(void) {
    static double uniform[1 << 13], rings[16];
    static uint64_t state = 1;
    for (int i = 0; i < 1 << 13; i++) {
        state = state * 6364136223846793005u + 1;
        uniform[i] = (int64_t)state * 0x1p-63;
    }
    for (int i = 0; i < 1 << 13; i += 2) {
        double x = uniform[i], y = uniform[i + 1], square = x * x + y * y;
        if (square <= 1) rings[(int)(fmax(fabs(x), fabs(y)) * sqrt(-2 * log(square) / square))]++;
    }
    return rings[0];
}

static void repeat(double (*kernel)(void), double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    for (double end = now.tv_sec + 1e-9 * now.tv_nsec + seconds; now.tv_sec + 1e-9 * now.tv_nsec < end;) {
        kernel();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

int main(int argc, char **argv) {
    double seconds = atof(argv[2]);
#ifdef WITH_MPI
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    repeat(scalar, rank == 1 ? seconds : seconds / 4);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
#endif
    if (!strcmp(argv[1], "chase")) link_nodes(atol(argv[3])), repeat(chase, seconds);
    if (!strcmp(argv[1], "scalar")) repeat(scalar, seconds);
    if (!strcmp(argv[1], "phases")) {
        repeat(gaussians, seconds);
#pragma omp parallel
        repeat(scalar, seconds);
    }
    if (!strcmp(argv[1], "gaussians")) repeat(gaussians, seconds);
    return 0;
}
