/* Marks regions whose FLOPs are known: `regions CASE [ARGUMENTS]`. A unit is 2,000 FLOPs. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <vt_user.h>
#ifdef RANKS
#include <mpi.h>
#endif

#define REGION(name, code) do { VT_USER_START(name); code; VT_USER_END(name); } while (0)

__attribute__((noipa)) static void triad(double *a, const double *b, const double *c, long n) {
  for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
}

static void work(long units) {
  static __thread double data[3000];
  while (units--) triad(data, data + 1000, data + 2000, 1000);
}

static void recurse(int depth) {
  if (depth) REGION("recursive", work(1); recurse(depth - 1));
}

static void nested(void) {
  work(100);
  VT_USER_START("solver"); /* the solver's start */
  work(7);
  for (int step = 0; step < 500; step++) REGION("step", work(2));
  recurse(5);
  VT_USER_END("solver");
  work(100);
  recurse(3);
  REGION("outer", VT_USER_START("unended"); work(4));
  work(100);
}

static void team(void) {
#pragma omp parallel num_threads(3)
  work(100);
  VT_USER_START("around");
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < 300; i++) work(1);
#pragma omp parallel num_threads(3)
  for (int i = 0; i < 20; i++) {
    REGION("each", work(3));
    REGION("around", work(1));
    work(5);
  }
  VT_USER_END("around");
#pragma omp parallel num_threads(3)
  {
#pragma omp master
    REGION("master", usleep(20000); work(9));
    work(1000);
  }
}

static pthread_barrier_t barrier;

/* The first thread has "each" open for all of the other's work. */
static void *member(void *unused) {
  work(10);
  REGION("each", work(3));
  REGION("other", work(5));
  pthread_barrier_wait(&barrier);
  return unused;
}

static void threads(void) {
  pthread_barrier_init(&barrier, NULL, 2);
  for (int round = 0; round < 2; round++) {
    pthread_t other;
    VT_USER_START("around");
    REGION("each", pthread_create(&other, NULL, member, NULL); work(3); pthread_barrier_wait(&barrier));
    pthread_join(other, NULL);
    VT_USER_END("around");
    work(100);
  }
}

static void child(pid_t (*const start)(void), long units) {
  pid_t pid = start ? start() : vfork();
  if (pid == 0) {
    if (start) REGION("forked", work(units));
    work(units);
    _exit(0);
  }
  waitpid(pid, NULL, 0);
}

static void killed(void) {
  work(100);
  child(NULL, 50);
  REGION("spawning", child(NULL, 6); child(fork, 8));
  REGION("solver", work(10));
  VT_USER_START("solver");
  REGION("step", work(20));
  VT_USER_START("step");
  work(30);
  raise(SIGKILL);
}

static long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Sweeps over arrays with so many bytes together, at least twice, and for so long. */
static void sweep(double *data, long bytes, long milliseconds) {
  long n = bytes / 24, until = cpu_ms() + milliseconds;
  do
    for (long done = 0; done < 2 * n || done < 1000000; done += n) triad(data, data + n, data + 2 * n, n);
  while (cpu_ms() < until);
}

static void sizes(long small, long large, long milliseconds) {
  double *data = memset(malloc(large), 1, large);
  for (int round = 0; round < 3; round++) {
    REGION("small", sweep(data, small, milliseconds));
    REGION("large", sweep(data, large, 2 * milliseconds));
  }
}

static void tiny(void) {
  double data[3] = {0};
  unsigned id = VT_USER_DEF("tiny", NULL, NULL, 0);
  (void)id;
  VT_USER_START("solver");
  for (int i = 0; i < 3000000; i++) {
    VT_USER_START2(id);
    triad(data, data + 1, data + 2, 1);
    VT_USER_END2(id);
  }
  VT_USER_END("solver");
  REGION("later", work(1));
}

static void many(void) {
  for (int i = 0; i < 1010; i++) {
    char name[16];
    sprintf(name, "step %d", i);
    REGION(name, work(1));
  }
}

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *) __attribute__((weak));

static void blas(int n) {
  double *a = calloc(3 * n * n, sizeof *a), one = 1;
  for (int round = 0; round < 3; round++) {
    if (round == 1) VT_USER_START("solver");
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a + n * n, &n, &one, a + 2 * n * n, &n);
    if (round == 1) VT_USER_END("solver");
  }
}

__attribute__((noipa)) static void start_timer(void) {
  VT_USER_START("wrapped");
  work(0);
}

static void coroutine(void) { work(7); }

static void detours(void) {
  static char stack[1 << 18];
  static ucontext_t home, away;
  start_timer();
  work(10);
  VT_USER_END("wrapped");
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack}, away.uc_link = &home;
  makecontext(&away, coroutine, 0);
  REGION("switching", work(1); swapcontext(&home, &away); work(2));
}

/* Each call has fewer accesses than the cache model takes at a time. */
static void steps(void) {
  for (int step = 0; step < 40000; step++)
    REGION("step", for (volatile double x = 2, i = 0; i < 1000; i++) x = 1 + 1 / (1 + 1 / x));
}

int main(int count, char **words) {
#ifdef RANKS
  int rank;
  double sum = 1;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  work(100);
  REGION("solver", work(10 + rank); usleep(50000 * rank);
         MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  if (rank == 1) REGION("alone", work(3));
  return MPI_Finalize();
#endif
  const char *what = count > 1 ? words[1] : "";
  if (!strcmp(what, "nested")) nested();
  else if (!strcmp(what, "team")) team();
  else if (!strcmp(what, "threads")) threads();
  else if (!strcmp(what, "killed")) killed();
  else if (!strcmp(what, "sizes")) sizes(atol(words[2]), atol(words[3]), atol(words[4]));
  else if (!strcmp(what, "detours")) detours();
  else if (!strcmp(what, "steps")) steps();
  else if (!strcmp(what, "tiny")) tiny();
  else if (!strcmp(what, "many")) many();
  else if (!strcmp(what, "blas")) blas(atoi(words[2]));
  else return 2;
  return 0;
}
