/* Kernels whose cache traffic is known: `kernels NAME BYTES ROUNDS [ROW_BYTES]`.
 *
 * BYTES is the size of each array. ROUNDS is a number, or CPU seconds such as `0.5s`. It prints
 * `updates N`, the elements that the function NAME has worked on in all. Build it with -O2. With
 * -fopenmp each thread, and with -DWITH_MPI each rank, runs the kernel on arrays of its own. */
#include <emmintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KERNEL __attribute__((noipa)) size_t

typedef struct {
  double *a, *b, *c;
  size_t count, row;
} Arrays;

/* Beyond a cache, an update takes 24 bytes of fills and 8 of write-backs. */
KERNEL triad(Arrays *arrays) {
  double *a = arrays->a, *b = arrays->b, *c = arrays->c;
  size_t count = arrays->count;
  for (size_t i = 0; i < count; i += 2) /* the triad's loop */
    _mm_store_pd(a + i, _mm_load_pd(b + i) + 3 * _mm_load_pd(c + i));
  return count;
}

/* Non-temporal stores fill nothing: 16 bytes of fills, and 8 that go straight to memory. */
KERNEL streaming_triad(Arrays *arrays) {
  double *a = arrays->a, *b = arrays->b, *c = arrays->c;
  size_t count = arrays->count;
  for (size_t i = 0; i < count; i += 2)
    _mm_stream_pd(a + i, _mm_load_pd(b + i) + 3 * _mm_load_pd(c + i));
  _mm_sfence();
  return count;
}

/* An update takes 24 bytes beyond a cache that holds its rows, and 40 beyond one that does not. */
KERNEL jacobi(Arrays *arrays) {
  double *restrict to = arrays->a, *restrict from = arrays->b;
  size_t row = arrays->row, rows = arrays->count / row;
  for (size_t j = 1; j < rows - 1; j++) /* the stencil's rows */
    for (size_t i = j * row + 1; i < (j + 1) * row - 1; i++)
      to[i] = 0.25 * (from[i - 1] + from[i + 1] + from[i - row] + from[i + row]);
  arrays->a = from, arrays->b = to;
  return (rows - 2) * (row - 2);
}

/* Reads by rows and writes by columns. */
KERNEL transpose(Arrays *arrays) {
  double *restrict to = arrays->a, *restrict from = arrays->b;
  size_t row = arrays->row, rows = arrays->count / row;
  for (size_t j = 0; j < rows; j++)
    for (size_t i = 0; i < row; i++)
      to[i * rows + j] = from[j * row + i];
  return rows * row;
}

/* Adds to random elements. */
KERNEL scatter(Arrays *arrays) {
  static _Thread_local uint64_t seed;
  double *a = arrays->a;
  uint64_t state = seed, count = arrays->count;
  for (size_t i = 0; i < count; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    a[(state >> 32) * count >> 32] += 1;
  }
  seed = state;
  return count;
}

/* One instruction for the whole array: an update takes 8 bytes of fills and 8 of write-backs. */
KERNEL string(Arrays *arrays) {
  void *to = arrays->a;
  size_t count = arrays->count;
  __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0L) : "memory");
  return arrays->count;
}

/* The arrays lie alike in every cache under any tool, and start in different sets. */
__attribute__((noipa)) double *set_up(size_t count, int number) {
  size_t alignment = 64 << 20, bytes = count * sizeof(double) + 2 * alignment;
  char *pages = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    perror("mmap"), exit(1);
  double *array = (double *)(pages + -(uintptr_t)pages % alignment + number * 21 * 64);
  for (size_t i = 0; i < count; i++)
    array[i] = 1;
  return array;
}

/* It runs once, for microseconds, long before the first sample. */
__attribute__((noipa)) double early(void) {
  static volatile double numbers[512];
  double sum = 0;
  for (int i = 0; i < 512; i++)
    sum += numbers[i];
  return sum;
}

static double cpu_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static size_t repeat(size_t (*kernel)(Arrays *), size_t count, const char *rounds, size_t row) {
  Arrays arrays = {.count = count, .row = row};
  arrays.a = set_up(count, 0), arrays.b = set_up(count, 1), arrays.c = set_up(count, 2);
  size_t updates = 0;
  if (!strchr(rounds, 's')) {
    for (long round = atol(rounds); round > 0; round--)
      updates += kernel(&arrays);
    return updates;
  }
  /* Reading the clock is a system call. */
  for (double end_s = cpu_s() + atof(rounds); cpu_s() < end_s;)
    for (size_t until = updates + 1000000; updates < until;)
      updates += kernel(&arrays);
  return updates;
}

int main(int count, char **words) {
  static const struct {
    const char *name;
    size_t (*run)(Arrays *);
  } kernels[] = {{"triad", triad},         {"streaming_triad", streaming_triad}, {"jacobi", jacobi},
                 {"transpose", transpose}, {"scatter", scatter},                 {"string", string}};
  early();
  for (size_t i = 0; count >= 4 && i < sizeof kernels / sizeof *kernels; i++) {
    if (strcmp(words[1], kernels[i].name) != 0)
      continue;
    size_t updates = 0, row = count > 4 ? atol(words[4]) / 8 : 512;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
#endif
#pragma omp parallel reduction(+ : updates)
    updates += repeat(kernels[i].run, atol(words[2]) / 16 * 2, words[3], row);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return printf("updates %zu\n", updates) < 0;
  }
  fputs("usage: kernels triad|streaming_triad|jacobi|transpose|scatter|string BYTES ROUNDS [ROW_BYTES]\n", stderr);
  return 2;
}
