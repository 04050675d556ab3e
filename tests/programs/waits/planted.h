/* Planted delays, and the times that a program measures of itself. */
#include <stdio.h>
#include <time.h>

static inline __attribute__((always_inline)) double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void nap(int milliseconds) {
    nanosleep(&(struct timespec){0, milliseconds * 1000000L}, NULL);
}

static __attribute__((noinline)) void crunch(int milliseconds) {
    double end = seconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds / 1e3;
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 50000; i++) {}
}

/* Makes a call, and then prints the step's name, who made it, its line, and when it began. */
#define TIMED(name, who, call)                                        \
    do {                                                              \
        double began = seconds(CLOCK_MONOTONIC);                      \
        call;                                                         \
        printf("%s %d %d %.6f\n", name, (int)(who), __LINE__, began); \
    } while (0)
