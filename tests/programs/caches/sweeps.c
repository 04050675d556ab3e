/* Reads one byte of each line of an array, again and again: `sweeps WHO KIB SWEEPS`.
 *
 * WHO is `one`; `same` or `own` for two threads with one array or two; or `fork` for two processes
 * whose arrays have the same address. With -DRANKS each rank has its own. The readers meet at each
 * quarter, so that they take turns however they are scheduled. With KILL set it ends by SIGKILL. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef RANKS
#include <mpi.h>
#endif

static size_t bytes, sweeps;
static pthread_barrier_t *barrier;

static void meet(void) {
#ifdef RANKS
  MPI_Barrier(MPI_COMM_WORLD);
#else
  pthread_barrier_wait(barrier);
#endif
}

static void *sweep(void *array) {
  for (size_t part = 0; part < 4 * sweeps; part++) {
    volatile char *start = (char *)array + part % 4 * (bytes / 4);
    for (size_t at = 0, end = bytes / 4; at < end; at += 64)
      (void)start[at];
    meet();
  }
  return NULL;
}

static void *memory(size_t size, int sharing) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **words) {
  if (count != 4)
    return 2;
#ifdef RANKS
  MPI_Init(&count, &words);
#endif
  const char *who = words[1];
  bytes = 1024 * atol(words[2]), sweeps = atol(words[3]);
  void *array = memory(bytes, MAP_PRIVATE);
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  barrier = memory(sizeof *barrier, MAP_SHARED);
  pthread_barrier_init(barrier, &shared, strcmp(who, "one") == 0 ? 1 : 2);

  if (strcmp(who, "one") == 0) {
    sweep(array);
  } else if (strcmp(who, "fork") == 0) {
    fork();
    sweep(array);
    wait(NULL);
  } else {
    pthread_t other;
    pthread_create(&other, NULL, sweep, strcmp(who, "same") == 0 ? array : memory(bytes, MAP_PRIVATE));
    sweep(array);
    pthread_join(other, NULL);
  }
#ifdef RANKS
  MPI_Finalize();
#endif
  return getenv("KILL") ? raise(SIGKILL) : 0;
}
