/* Two functions of like length, of which a cache simulation slows one far more than the other.
 * Each waits for its own results, so that a busy neighbour changes little. It prints their CPU
 * seconds. With -fopenmp every thread runs both, and the first one's seconds are printed. */
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 4, LENGTH = 1024 };

__attribute__((noipa)) double in_registers(double x) {
  for (long i = 0; i < 45000000; i++)
    x = x * 0.999 + 1;
  return x;
}

__attribute__((noipa)) double in_memory(double x, volatile double *numbers) {
  for (long i = 0; i < 45000000; i++)
    x = x * numbers[i % LENGTH] + (numbers[(i + 256) % LENGTH] + numbers[(i + 512) % LENGTH]);
  return x;
}

static double cpu_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(void) {
#pragma omp parallel
  {
    double numbers[LENGTH], x = 1, registers_s = 0, memory_s = 0;
    for (int i = 0; i < LENGTH; i++)
      numbers[i] = 0.5;
    for (int round = 0; round < ROUNDS; round++) {
      double start_s = cpu_s();
      x = in_registers(x);
      double middle_s = cpu_s();
      x = in_memory(x, numbers);
      registers_s += middle_s - start_s, memory_s += cpu_s() - middle_s;
    }
#pragma omp master
    printf("in_registers %f\nin_memory %f\n", registers_s, memory_s);
  }
}
