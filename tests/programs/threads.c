/* Two ranks under MPI_THREAD_MULTIPLE. Threads share call sites and the world, reduce on
 * communicators of their own, and leave a receive for the main thread to complete. */
#include "expect.h"

enum { THREADS = 4, ROUNDS = 5, BURST = 100 };
static struct worker {
  pthread_t thread;
  int tag, late[THREADS];
  MPI_Comm comm;
  MPI_Request left_open;
} workers[THREADS];

static void *work(void *argument) {
  struct worker *self = argument;
  int peer = 1 - rank, out[BURST] = {0}, in[BURST][BURST], one = 1, sum;
  MPI_Request requests[2 * BURST];
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < BURST; i++) {
      CALL(MPI_Irecv(in[i], BURST, MPI_INT, MPI_ANY_SOURCE, self->tag, WORLD, &requests[2 * i]));
      SENDS_TO(peer, 4 * i, MPI_Isend(out, i, MPI_INT, peer, self->tag, WORLD, &requests[2 * i + 1]));
    }
    CALL(MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE));
    SENDS(4, MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, self->comm));
    REQUIRE(sum == 2);
  }
  CALL(MPI_Irecv(self->late, THREADS, MPI_INT, peer, self->tag, WORLD, &self->left_open));
  return NULL;
}

int main(void) {
  int provided, out[THREADS] = {0};
  CALL(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided));
  join(WORLD, 2);
  REQUIRE(provided == MPI_THREAD_MULTIPLE);
  for (int i = 0; i < THREADS; i++) {
    workers[i].tag = i;
    CALL(MPI_Comm_dup(WORLD, &workers[i].comm));
  }
  for (int i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
  for (int i = 0; i < THREADS; i++) {
    pthread_join(workers[i].thread, NULL);
    SENDS_TO(1 - rank, 4 * i, MPI_Send(out, i, MPI_INT, 1 - rank, i, WORLD));
    CALL(MPI_Wait(&workers[i].left_open, MPI_STATUS_IGNORE));
  }
  FINISH();
}
