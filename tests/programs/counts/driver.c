/* Calls the named kernels in rounds:  driver MODE ROUNDS KERNEL...
 *
 *   plain    ROUNDS rounds
 *   threads  thread t does (t + 1) * ROUNDS; threads 1 to 3 run together, then 4 to 6
 *   storm    rounds until ROUNDS timer signals have come, each of which does a round too
 *   faults   ROUNDS rounds, in which each kernel faults on each page that it touches, and resumes
 *   hang     as threads, but only 1 to 3 end; then says "ready" and waits to be killed
 *   fork     ROUNDS before a fork and ROUNDS after it; the child does 5 * ROUNDS
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, DATA_BYTES = 1 << 16, MAX_KERNELS = 64, TEAM = 3 };

static void (*kernels[MAX_KERNELS])(char *);
static long rounds;
static pthread_barrier_t finished;
static int last_team_hangs;
static volatile sig_atomic_t signals;

static void run(long times) {
    _Alignas(64) char data[DATA_BYTES] = {0};
    for (long round = 0; round < times; round++)
        for (int k = 0; kernels[k]; k++) kernels[k](data);
}

static void *run_thread(void *argument) {
    long thread = (long)argument;
    run((thread + 1) * rounds);
    pthread_barrier_wait(&finished);
    while (last_team_hangs && thread > TEAM) pause();
    return NULL;
}

static void run_teams(void) {
    pthread_barrier_init(&finished, NULL, TEAM + 1);
    run(rounds);
    for (long first = 1; first <= 1 + TEAM; first += TEAM) {
        pthread_t team[TEAM];
        for (long i = 0; i < TEAM; i++)
            assert(pthread_create(&team[i], NULL, run_thread, (void *)(first + i)) == 0);
        pthread_barrier_wait(&finished);
        if (last_team_hangs && first > TEAM) return;
        for (int i = 0; i < TEAM; i++) pthread_join(team[i], NULL);
    }
}

/* One shot at a time, so that the program advances however slow a signal is. */
static void arm_timer(void) {
    struct itimerval soon = {.it_value.tv_usec = 20 + signals % 61};
    setitimer(ITIMER_REAL, &soon, NULL);
}

static void on_timer(int number) {
    (void)number;
    run(1);
    if (++signals < rounds) arm_timer();
}

static void run_in_storm(void) {
    long done = 0;
    signal(SIGALRM, on_timer);
    arm_timer();
    for (; signals < rounds; done += 100) run(100);
    printf("%ld\n", done + signals);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    void *page = (void *)((long)info->si_addr & -PAGE);
    assert(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void run_with_faults(void) {
    static _Alignas(PAGE) char data[DATA_BYTES];
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    for (long round = 0; round < rounds; round++)
        for (int k = 0; kernels[k]; k++) {
            assert(mprotect(data, sizeof data, PROT_NONE) == 0);
            kernels[k](data);
        }
}

static void run_around_fork(void) {
    int status;
    run(rounds);
    pid_t child = fork();
    run(child == 0 ? 5 * rounds : rounds);
    if (child != 0) assert(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    assert(argc > 3 && argc - 3 < MAX_KERNELS);
    const char *mode = argv[1];
    rounds = atol(argv[2]);
    for (int i = 3; i < argc; i++) {
        kernels[i - 3] = dlsym(RTLD_DEFAULT, argv[i]);
        assert(kernels[i - 3]);
    }
    last_team_hangs = !strcmp(mode, "hang");
    if (!strcmp(mode, "plain")) run(rounds);
    else if (!strcmp(mode, "storm")) run_in_storm();
    else if (!strcmp(mode, "faults")) run_with_faults();
    else if (!strcmp(mode, "fork")) run_around_fork();
    else run_teams();
    if (last_team_hangs) {
        puts("ready");
        fflush(stdout);
        for (;;) pause();
    }
    return 0;
}
