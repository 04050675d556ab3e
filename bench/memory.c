/* One rank's threads send to themselves; prints the process's peak resident size in MiB.
 * Usage: memory THREADS ROUNDS same|fresh
 * With "fresh", each message has a new tag and every tenth a new communicator, which tempts a
 * tool to keep something for each. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 64 };
static long rounds;
static int fresh;
static pthread_barrier_t all_done;

static void *work(void *argument) {
  MPI_Comm own = *(MPI_Comm *)argument, comm;
  double out = 0, in;
  for (long i = 0; i < rounds; i++) {
    int tag = fresh ? i : 0, temporary = fresh && i % 10 == 0;
    MPI_Request request;
    comm = own;
    if (temporary)
      MPI_Comm_dup(own, &comm);
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, tag, comm, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, 0, tag, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (temporary)
      MPI_Comm_free(&comm);
  }
  /* No thread's memory may be handed on to a later one. */
  pthread_barrier_wait(&all_done);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread[MAX_THREADS];
  MPI_Comm comms[MAX_THREADS];
  int provided, threads = atoi(argv[1]);
  rounds = atol(argv[2]);
  fresh = !strcmp(argv[3], "fresh");
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  pthread_barrier_init(&all_done, NULL, threads);
  for (int i = 0; i < threads; i++)
    MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
  for (int i = 1; i < threads; i++)
    pthread_create(&thread[i], NULL, work, &comms[i]);
  work(&comms[0]);
  for (int i = 1; i < threads; i++)
    pthread_join(thread[i], NULL);

  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (!strncmp(line, "VmHWM:", 6))
      printf("result %.3f\n", atol(line + 6) / 1024.0);
  MPI_Finalize();
}
