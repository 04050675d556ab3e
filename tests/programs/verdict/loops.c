/* Loops with known counts on either side of a ridge. With -DWITH_MPI each rank runs them; with
 * -fopenmp each thread; otherwise the first argument is a number of further threads. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define TRIPS 1000000L
#define KERNEL __attribute__((noinline))
#define LOOP(body)                                                                 \
    long trips = TRIPS;                                                            \
    __asm__ volatile("xorps %%xmm0, %%xmm0\n1: " body "\ndec %0\njnz 1b"           \
                     : "+r"(trips) : "r"(data) : "xmm0", "xmm1", "cc", "memory")

static _Alignas(16) double data[2];

/* A trip: 2 FLOPs, and 16 bytes besides 8 of the stack. */
KERNEL void streams(void) { LOOP("addpd (%1), %%xmm0\nmovq (%%rsp), %%xmm1"); }

/* A trip: 24 FLOPs in double precision, and 8 bytes. */
KERNEL void computes(void) { LOOP("movsd (%1), %%xmm1\n.rept 24\naddsd %%xmm1, %%xmm0\n.endr"); }

/* The same intensity in single precision, whose roof is higher. */
KERNEL void singles(void) { LOOP("movsd (%1), %%xmm1\n.rept 6\naddps %%xmm1, %%xmm0\n.endr"); }

KERNEL void copies(void) { LOOP("movaps (%1), %%xmm0"); }

/* Code without a symbol's size or call-frame information: 7 FLOPs. */
__asm__(".text\nbare:\n.rept 7\naddsd %xmm0, %xmm0\n.endr\nret");
void bare(void);

static void *all(void *unused) {
    streams();
    computes();
    singles();
    copies();
    return unused;
}

/* 1 FLOP. */
static void generated(void) {
    unsigned char *code = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __builtin_memcpy(code, "\xf2\x0f\x58\xc0\xc3", 5); /* addsd %xmm0, %xmm0; ret */
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    ((void (*)(void))code)();
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    all(0);
    static double part[100000], sum[100000];
    MPI_Allreduce(part, sum, 100000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
#endif
#pragma omp parallel
    all(0);

    pthread_t threads[64];
    int count = argc > 1 ? atoi(argv[1]) : 0;
    for (int i = 0; i < count; i++) pthread_create(&threads[i], 0, all, 0);
    for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    generated();
    bare();
    return 0;
}
