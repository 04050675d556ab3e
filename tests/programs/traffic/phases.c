/* Runs two functions in turn, and prints their CPU seconds. */
#include "chains.h"
#include <stdio.h>
#include <time.h>

static double cpu_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(void) {
  double x = 1, registers_s = 0, memory_s = 0;
  for (int round = 0; round < 3; round++) {
    double start_s = cpu_s();
    x = in_registers(x, 80000000);
    double middle_s = cpu_s();
    x = in_memory(x, 80000000);
    registers_s += middle_s - start_s, memory_s += cpu_s() - middle_s;
  }
  printf("in_registers %f\nin_memory %f\n", registers_s, memory_s);
}
