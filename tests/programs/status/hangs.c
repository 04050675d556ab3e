/* Hangs, or keeps going, in the way that its argument names. Each rank prints "ready" first. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, value, sum;

static void receive(int source, int tag) {
    MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, IGNORE); /* the receive */
}

static void stall(void) {
    for (;;) pause();
}

static __attribute__((noinline)) void crunch(void) {
    for (volatile long step = 0;; step++) continue;
}

static void mixed_calls(void) {
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 2, 1, WORLD, &requests[0]);
        MPI_Irecv(&sum, 1, MPI_INT, 1, 2, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        MPI_Probe(2, 3, WORLD, IGNORE);
    } else {
        MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
        MPI_Sendrecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, &sum, 1, MPI_INT, 0, 4, WORLD, IGNORE);
    }
}

/* Rank 0's first request completes, and rank 1 then waits for it: no cycle, as rank 2 is free. */
static void completed_request(void) {
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Irecv(&sum, 1, MPI_INT, 2, 1, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
        receive(0, 1);
    } else {
        stall();
    }
}

static void ping_pong(void) {
    for (;;) {
        if (rank == 1) receive(0, 0);
        MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, WORLD);
        if (rank == 0) receive(1, 0);
    }
}

static void *send_later(void *unused) {
    sleep(100);
    MPI_Send(&sum, 1, MPI_INT, 1, 0, WORLD);
    return unused;
}

int main(int argc, char **argv) {
    const char *way = argv[1];
#define IS(name) (strcmp(way, name) == 0)
    int provided, flag = 0;
    if (IS("thread")) MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm part;
    MPI_Comm_split(WORLD, rank > 0, -rank, &part);
    pthread_t thread;
    if (IS("thread") && rank == 0) pthread_create(&thread, NULL, send_later, NULL);
    MPI_Barrier(WORLD);
    printf("ready %d\n", getpid());
    fflush(stdout);
    /* Blocked ranks spin, and must leave the cores to others. */
    if (!IS("ping-pong") && !(IS("chain") && rank == 2)) setpriority(PRIO_PROCESS, 0, 19);

    if (IS("ring")) receive((rank + 1) % size, 5);
    if (IS("mixed")) mixed_calls();
    if (IS("wildcards")) receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
    if (IS("tags") && rank == 0) MPI_Ssend(&value, 1, MPI_INT, 1, 8, WORLD);
    if (IS("eager-tags") && rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 8, WORLD);
    if ((IS("tags") || IS("eager-tags")) && rank == 1) receive(0, 9);
    if (IS("collectives") && rank == 0) MPI_Barrier(WORLD); /* the odd one out */
    if (IS("collectives")) MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    if (IS("part")) {
        if (rank == 1) MPI_Barrier(part); /* within the part */
        if (rank == 2) MPI_Recv(&value, 1, MPI_INT, 1, 0, part, IGNORE);
        stall();
    }
    if (IS("chain")) {
        if (rank == 1) receive(2, 0);
        if (rank == 2) crunch();
        MPI_Barrier(WORLD); /* the chain's end */
    }
    if (IS("crash")) {
        if (rank == 0) receive(1, 0);
        sleep(1);
        signal(SIGSEGV, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(SIGSEGV);
    }
    if (IS("polls"))
        while (!flag) MPI_Iprobe(1 - rank, 0, WORLD, &flag, IGNORE);
    if (IS("completed")) completed_request();
    if (IS("ping-pong")) ping_pong();
    if (IS("thread")) receive(1 - rank, 0);
    MPI_Finalize();
}
