/* A descheduled rank: a stray process spins on the last rank's core.
   With --mended there is none. Each rank needs a core of its own. */
#define _GNU_SOURCE
#include "example.h"
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 10, DEGREE = 30000000 };

/* Where the launcher has bound the rank already, this changes nothing. */
static void take_a_core(int rank) {
    cpu_set_t allowed, own;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&own);
    for (int cpu = 0, skip = rank % CPU_COUNT(&allowed); cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && skip-- == 0) CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

/* It stands for another user's process, so Purlin is not loaded into it. */
static pid_t start_stray(void) {
    pid_t stray = fork();
    if (stray != 0) return stray;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("env", "env", "-u", "LD_PRELOAD", "sh", "-c", "while :; do :; done", (char *)0);
    _exit(127);
}

static double poly(double x) {
    double y = 0;
    for (int power = 0; power < DEGREE; power++) y = y * x + 1;
    return y;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    take_a_core(rank);
    pid_t stray = rank == size - 1 && !is_mended(argc, argv) ? start_stray() : 0;

    double start = seconds(CLOCK_MONOTONIC), work_s = 0;
    for (int step = 0; step < STEPS; step++) {
        double before = cpu_seconds(), part = poly((double)step / STEPS), total;
        work_s += cpu_seconds() - before;
        MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    print_waste(seconds(CLOCK_MONOTONIC) - start - work_s);
    if (stray > 0) kill(stray, SIGKILL), waitpid(stray, NULL, 0);
    return MPI_Finalize();
}
