/* Numeric kernels of a second or more: `kernels NAME`. Each prints a checksum that does not
 * depend on the number of OpenMP threads. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Divides the rounds, for tools that are hundreds of times slower. */
#ifndef SHORTER
#define SHORTER 1
#endif

static uint32_t next(uint64_t *state) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return *state >> 32;
}

static double *random_numbers(size_t count) {
  static uint64_t state = 1;
  double *numbers = malloc(count * sizeof *numbers);
  for (size_t i = 0; i < count; i++)
    numbers[i] = next(&state) * 0x1p-32;
  return numbers;
}

static double total(const double *numbers, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += numbers[i];
  return sum;
}

/* A blocked matrix product. */
static double dense(void) {
  enum { N = 960, BLOCK = 96, ROUNDS = 10 };
  double *restrict a = random_numbers(N * N), *restrict b = random_numbers(N * N);
  double *restrict c = random_numbers(N * N);
  for (int round = 0; round < ROUNDS / SHORTER; round++)
#pragma omp parallel for
    for (int rows = 0; rows < N; rows += BLOCK)
      for (int inner = 0; inner < N; inner += BLOCK)
        for (int i = rows; i < rows + BLOCK; i++)
          for (int k = inner; k < inner + BLOCK; k++)
            for (int j = 0; j < N; j++)
              c[i * N + j] += a[i * N + k] * b[k * N + j];
  return total(c, N * N);
}

/* Products of a banded matrix in compressed rows, 4 to 27 entries each, with a vector. */
static double sparse(void) {
  enum { N = 40000, MOST = 27, BAND = 2000, ROUNDS = 3000 };
  int *starts = calloc(N + 1, sizeof *starts), *columns = malloc(N * MOST * sizeof *columns);
  double *values = random_numbers(N * MOST), *x = random_numbers(N), *y = random_numbers(N);
  uint64_t state = 2;
  for (int i = 0; i < N; i++) {
    starts[i + 1] = starts[i] + 4 + next(&state) % (MOST - 3);
    for (int entry = starts[i]; entry < starts[i + 1]; entry++)
      columns[entry] = (i + next(&state) % BAND) % N;
  }
  for (int round = 0; round < ROUNDS / SHORTER; round++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
      double sum = 0;
      for (int entry = starts[i]; entry < starts[i + 1]; entry++)
        sum += values[entry] * x[columns[entry]];
      y[i] = 1 + sum / MOST;
    }
    double *old = x;
    x = y, y = old;
  }
  return total(x, N);
}

/* Jacobi sweeps with seven points. */
static double stencil(void) {
  enum { N = 96, ROUNDS = 3000 };
  double *from = random_numbers(N * N * N), *to = random_numbers(N * N * N);
  for (int round = 0; round < ROUNDS / SHORTER; round++) {
#pragma omp parallel for
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++) {
          const double *at = from + (i * N + j) * N + k;
          to[at - from] = 0.4 * at[0] + 0.1 * (at[-1] + at[1] + at[-N] + at[N] + at[-N * N] + at[N * N]);
        }
    double *old = from;
    from = to, to = old;
  }
  return total(from, N * N * N);
}

/* One radix-2 transform in place, scaled to keep the norm. */
static void transform(double complex *x, int n, const double complex *roots) {
  for (int i = 1, j = 0; i < n; i++) {
    int bit = n / 2;
    for (; j & bit; bit /= 2)
      j ^= bit;
    j |= bit;
    if (i < j) {
      double complex old = x[i];
      x[i] = x[j], x[j] = old;
    }
  }
  for (int half = 1; half < n; half *= 2)
    for (int first = 0, step = n / (2 * half); first < n; first += 2 * half)
      for (int k = 0; k < half; k++) {
        double complex even = x[first + k], odd = x[first + k + half] * roots[k * step];
        x[first + k] = even + odd;
        x[first + k + half] = even - odd;
      }
  for (int i = 0; i < n; i++)
    x[i] *= 1 / sqrt(n);
}

static double fft(void) {
  enum { N = 4096, SIGNALS = 64, ROUNDS = 251 };
  static double complex roots[N / 2];
  double *signals = random_numbers(2 * N * SIGNALS);
  for (int k = 0; k < N / 2; k++)
    roots[k] = cexp(-2 * M_PI * I * k / N);
#pragma omp parallel for
  for (int signal = 0; signal < SIGNALS; signal++)
    for (int round = 0; round < ROUNDS / SHORTER; round++)
      transform((double complex *)signals + signal * N, N, roots);
  return total(signals, 2 * N * SIGNALS);
}

static void quicksort(uint32_t *keys, long count) {
  while (count > 1) {
    uint32_t pivot = keys[(count - 1) / 2];
    long left = -1, right = count;
    for (;;) {
      while (keys[++left] < pivot) {
      }
      while (keys[--right] > pivot) {
      }
      if (left >= right)
        break;
      uint32_t old = keys[left];
      keys[left] = keys[right], keys[right] = old;
    }
    quicksort(keys, right + 1);
    keys += right + 1, count -= right + 1;
  }
}

static double sort(void) {
  enum { N = 1 << 20, LISTS = 24 / SHORTER };
  double medians[LISTS];
#pragma omp parallel for
  for (int list = 0; list < LISTS; list++) {
    uint32_t *keys = malloc(N * sizeof *keys);
    uint64_t state = list;
    for (int i = 0; i < N; i++)
      keys[i] = next(&state);
    quicksort(keys, N);
    medians[list] = keys[N / 2];
    free(keys);
  }
  return total(medians, LISTS);
}

int main(int count, char **words) {
  static const struct {
    const char *name;
    double (*run)(void);
  } kernels[] = {{"dense", dense}, {"sparse", sparse}, {"stencil", stencil}, {"fft", fft}, {"sort", sort}};
  for (size_t i = 0; count == 2 && i < sizeof kernels / sizeof *kernels; i++)
    if (strcmp(words[1], kernels[i].name) == 0)
      return printf("result %.17g\n", kernels[i].run()) < 0;
  fputs("usage: kernels dense|sparse|stencil|fft|sort\n", stderr);
  return 2;
}
