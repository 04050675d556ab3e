/* Cases beside those of examples/, one for each argument. The faulty ones print their cost. */
#include "../../../examples/stopwatch.h"
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

static double now(void) { return seconds(CLOCK_MONOTONIC); }

static void compute(double time_s) {
    for (double end = cpu_seconds() + time_s; cpu_seconds() < end;)
        for (volatile int round = 0; round < 20000; round++) {}
}

static void omp_lock(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);
    double held_s[2] = {0};
#pragma omp parallel num_threads(2)
    for (int item = 0; item < 10; item++) {
        omp_set_lock(&lock);
        double start = now();
        usleep(item == 0 && omp_get_thread_num() == 1 ? 100000 : 15000);
        held_s[omp_get_thread_num()] += now() - start;
        omp_unset_lock(&lock);
    }
    printf("cost: %.3f s\n", held_s[0] < held_s[1] ? held_s[0] : held_s[1]);
}

/* Over the whole run, the threads' work is even. */
static void moving(void) {
    double cost_s = 0;
    for (int step = 0; step < 10; step++) {
#pragma omp parallel num_threads(2) reduction(+ : cost_s)
        if (omp_get_thread_num() == step % 2) {
            double start = now();
            usleep(50000);
            cost_s += (now() - start) / 2;
        }
    }
    printf("cost: %.3f s\n", cost_s);
}

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER, mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void *await_gate(void *unused) {
    pthread_mutex_lock(&gate);
    return unused;
}

static void *await_work(void *unused) {
    for (pthread_mutex_lock(&mutex);;) pthread_cond_wait(&never, &mutex);
    return unused;
}

/* A pool without work, a mutex as a signal, a team that idles during a sleep, and large writes. */
static void healthy(void) {
    static char block[1 << 20];
    pthread_t signalled, idle;
    pthread_mutex_lock(&gate);
    pthread_create(&signalled, NULL, await_gate, NULL);
    for (int count = 0; count < 4; count++) pthread_create(&idle, NULL, await_work, NULL);
#pragma omp parallel num_threads(2)
    compute(0.1);
    usleep(200000);
    int file = open("blocks", O_WRONLY | O_CREAT, 0600);
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;)
        if (pwrite(file, block, sizeof block, 0) < 0) _exit(1);
    pthread_mutex_unlock(&gate);
    pthread_join(signalled, NULL);
}

/* Many small calls, which stdio gathers. */
static void buffered(void) {
    FILE *file = fopen("lines", "w");
    for (int line = 0; line < 500000; line++) fprintf(file, "%g\n", 1.0 / (line + 1));
    fclose(file);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    if (strcmp(argv[1], "omp-lock") == 0) omp_lock();
    if (strcmp(argv[1], "moving") == 0) moving();
    if (strcmp(argv[1], "healthy") == 0) healthy();
    if (strcmp(argv[1], "buffered") == 0) buffered();
}
