/* An OpenMP team that shares `split` and repeats `repeated`. With -DEDITED another parallel region
   comes first, so that the compiler numbers the bodies anew. */
#include <omp.h>
#include <time.h>

static _Thread_local volatile double sink;

static double cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

#define SPIN(seconds)                                   \
    for (double end = cpu_s() + (seconds); cpu_s() < end;) \
        for (int i = 0; i < 200000; i++) sink += 1

__attribute__((noinline)) void split(void) {
#ifdef EDITED
#pragma omp parallel
    sink = 0;
#endif
#pragma omp parallel
    SPIN(0.4 / omp_get_num_threads());
}

__attribute__((noinline)) void repeated(void) {
#pragma omp parallel
    SPIN(0.3);
}

int main(void) {
    split();
    repeated();
}
