/* A short run with most kinds of records and events. With an argument it is killed at its end,
   where ranks are in calls that cannot return. */
#include "../threads/common.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#define VTRACE 1
#include <vt_user.h>

static double numbers[1 << 16];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) static void compute(int rounds) {
  VT_USER_START("compute");
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < 1 << 16; i++)
      numbers[i] = numbers[i] * 0.5 + round;
  VT_USER_END("compute");
}

#ifdef WITH_MPI
#include <mpi.h>

static void work(int hangs) {
  int rank, done = 0, word = 0, words[2] = {0};
  MPI_Comm reversed;
  MPI_Request request;
  MPI_Win window;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  for (int round = 0; round < 3; round++) {
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &request);
    compute(100 * rank);
    MPI_Ssend(&rank, 1, MPI_INT, 1 - rank, round, MPI_COMM_WORLD);
    for (int poll = 0; poll < 50; poll++)
      MPI_Iprobe(1 - rank, 99, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(&word, 1, MPI_INT, 0, reversed);
    MPI_Iallreduce(&rank, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Pcontrol(3);
  MPI_Win_create(words, sizeof words, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  if (hangs) {
    alarm(1);
    if (rank)
      MPI_Barrier(reversed);
    MPI_Recv(&word, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
#else
static void work(int hangs) {
  for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
      compute(50);
#pragma omp barrier
#pragma omp task
      nap(1);
    }
  }
  if (fork() == 0)
    _exit(execlp("true", "true", NULL));
  wait(NULL);
  if (hangs) {
    VT_USER_START("last");
    raise(SIGKILL);
  }
}
#endif

static void *contend(void *unused) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  return malloc(100);
}

int main(int count, char **words) {
  pthread_t thread;
  pthread_mutex_lock(&lock);
  pthread_create(&thread, NULL, contend, NULL);
  nap(5);
  pthread_mutex_unlock(&lock);
  pthread_join(thread, NULL);

  int file = open("/dev/zero", O_RDWR);
  char *block = malloc(64);
  REQUIRE(read(file, block, 64) == 64 && write(file, block, 64) == 64 && close(file) == 0);
  free(block);

  unsigned counter = VT_COUNT_DEF("steps", "#", VT_COUNT_TYPE_SIGNED, VT_COUNT_DEFGROUP);
  VT_COUNT_SIGNED_VAL(counter, -3);
  VT_MARKER(VT_MARKER_DEF("note", VT_MARKER_TYPE_HINT), "text");
  VT_SEND(VT_COMM_WORLD, 1, 8);
  VT_RECV(VT_COMM_WORLD, 1, 8);
  VT_SET_REWIND_MARK();
  VT_COMMENT("withdrawn");
  VT_REWIND();
  VT_OFF();
  VT_ON();
  work(count > 1);
}
