// Does what its limits allow when it runs alone. The argument says what.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 600 };
static pthread_barrier_t all_started;

static void *wait_for_ever(void *unused) {
    pthread_barrier_wait(&all_started);
    for (;;) pause();
    return unused;
}

static int start_threads_and_a_timer(void) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &small, wait_for_ever, NULL)) return perror("thread"), 1;
    }
    pthread_barrier_wait(&all_started);
    timer_t timer;
    return timer_create(CLOCK_MONOTONIC, NULL, &timer) ? perror("timer"), 1 : 0;
}

static void __attribute__((noinline)) work(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 20000; i++) {}
}

// As runtimes do that pass the C library by, and so block its own signals too.
static void set_mask(unsigned long mask) {
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

int main(int count, char **words) {
    if (count < 2 || !strcmp(words[1], "threads")) return start_threads_and_a_timer();
    if (!strcmp(words[1], "unblock")) return set_mask(0), 0;
    set_mask(-1);
    if (!strcmp(words[1], "exec")) {
        execl("/nonexistent", "nothing", NULL);
        set_mask(0);
        work();
        set_mask(-1);
        work();
        execl(words[2], words[2], "unblock", NULL);
        return 1;
    }
    work();
    set_mask(0);
}
