/* Two threads wait for each other at barriers and locks. */
#include "planted.h"
#include <omp.h>
#include <pthread.h>

static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int held;

#define STAMP(name) TIMED(name, omp_get_thread_num(), )

int main(void) {
    pthread_barrier_init(&barrier, NULL, 2);
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num();
        if (me == 1) crunch(150);
        STAMP("omp-barrier");
#pragma omp barrier

        while (me == 1 && held != 1) nap(1);
        if (me == 1) STAMP("omp-lock");
#pragma omp critical
        if (me == 0) {
            held = 1;
            nap(150);
            STAMP("omp-lock");
        }

        if (me == 0) nap(150);
        TIMED("thread-barrier", me, pthread_barrier_wait(&barrier));

        while (me == 0 && held != 2) nap(1);
        if (me == 0) STAMP("thread-lock");
        pthread_mutex_lock(&mutex);
        if (me == 1) {
            held = 2;
            nap(150);
            STAMP("thread-lock");
        }
        pthread_mutex_unlock(&mutex);
    }
}
