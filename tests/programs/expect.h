/* Lets a program state, beside each MPI call, what a profile must say about it.
 *
 * The macros make the call and add to a table; FINISH writes the table to expected.<rank>, which
 * the test compares with Purlin's. Keep each macro on one line, so that the call has that line.
 * REQUIRE checks what MPI delivered, which shows that arguments and results pass unchanged. */
#ifndef EXPECT_H
#define EXPECT_H
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open MPI 5 has all of MPI 4 but the large-count forms, and still calls itself 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAVE_MPI_4 1
#endif

/* -DLARGE turns each SIZED(MPI_X) into MPI_X_c, with arrays to suit. */
#ifdef LARGE
#define SIZED(name) name##_c
typedef MPI_Count Count;
typedef MPI_Aint Displacement;
#else
#define SIZED(name) name
typedef int Count;
typedef int Displacement;
#endif

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define NOTE(text, sent, rma, io) note(text, __FILE__, __LINE__, __func__, sent, rma, io)
#define EXPECT(sent, rma, io, call) (REQUIRE((call) == MPI_SUCCESS), NOTE(#call, sent, rma, io))
#define CALL(call) EXPECT(0, 0, 0, call)
#define SENDS(bytes, call) EXPECT(bytes, 0, 0, call)
#define SENDS_TO(world_rank, bytes, call) (SENDS(bytes, call), message(world_rank, bytes))
#define RMA_OUT(bytes, call) EXPECT(bytes, bytes, 0, call)
#define RMA_IN(bytes, call) EXPECT(0, bytes, 0, call)
#define IO(bytes, call) EXPECT(0, 0, bytes, call)
#define FAILS(call) (REQUIRE((call) != MPI_SUCCESS), NOTE(#call, 0, 0, 0))
#define START(ranks) (CALL(MPI_Init(NULL, NULL)), join(WORLD, ranks))
#define FINISH() (CALL(MPI_Finalize()), write_expected())

enum { MAX_SITES = 2048, MAX_RANKS = 8 };
static int rank;
static struct site {
  char call[48];
  const char *file, *function;
  int line;
  long calls, sent, rma, io;
} sites[MAX_SITES];
static struct { long messages, bytes; } sent_to[MAX_RANKS];
static pthread_mutex_t expect_lock = PTHREAD_MUTEX_INITIALIZER;

static inline void fail(const char *condition, int line) {
  fprintf(stderr, "rank %d, line %d: not true: %s\n", rank, line, condition);
  _Exit(99);
}

static inline void join(MPI_Comm world, int ranks) {
  int size;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  REQUIRE(size == ranks);
}

static void note(const char *text, const char *file, int line, const char *function, long sent,
                 long rma, long io) {
  char call[48] = {0};
  memcpy(call, text, strcspn(text, " ("));
  pthread_mutex_lock(&expect_lock);
  struct site *site = sites;
  while (site->calls && (site->line != line || strcmp(site->call, call)))
    site++;
  REQUIRE(site < sites + MAX_SITES - 1);
  strcpy(site->call, call);
  site->file = file, site->line = line, site->function = function;
  site->calls++, site->sent += sent, site->rma += rma, site->io += io;
  pthread_mutex_unlock(&expect_lock);
}

static inline void message(int world_rank, long bytes) {
  pthread_mutex_lock(&expect_lock);
  sent_to[world_rank].messages++;
  sent_to[world_rank].bytes += bytes;
  pthread_mutex_unlock(&expect_lock);
}

static inline void write_expected(void) {
  char name[32];
  snprintf(name, sizeof name, "expected.%d", rank);
  FILE *out = fopen(name, "w");
  REQUIRE(out);
  for (struct site *s = sites; s->calls; s++)
    fprintf(out, "site|%s|%s|%d|%s|%ld|%ld|%ld|%ld\n", s->call, s->file, s->line, s->function,
            s->calls, s->sent, s->rma, s->io);
  for (int to = 0; to < MAX_RANKS; to++)
    if (sent_to[to].messages)
      fprintf(out, "messages|%d|%ld|%ld\n", to, sent_to[to].messages, sent_to[to].bytes);
  REQUIRE(fclose(out) == 0);
}
#endif
