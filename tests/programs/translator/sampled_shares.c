/* Three hot lines, one of them in a second thread. Prints each one's CPU time and FLOPs. */
#include "spin.h"

enum { ROUNDS = 200001 };
static volatile double sink = 1;

OPAQUE static double multiply(double x, double factor) {
  for (int i = 0; i < ROUNDS; i++) x *= factor; /* hot in multiply */
  return x;
}

OPAQUE static double add(double x, double step) {
  for (int i = 0; i < ROUNDS; i++) x += step; /* hot in add */
  return x;
}

OPAQUE static double divide(double x, double divisor) {
  for (int i = 0; i < ROUNDS; i++) x /= divisor; /* hot in divide */
  return x;
}

OPAQUE static void phase(const char *name, double (*kernel)(double, double), double seconds) {
  double start = cpu_seconds();
  long flops = 0;
  FOR_SECONDS(seconds) {
    sink = kernel(1, 1);
    flops += ROUNDS;
  }
  printf("%s %f %ld\n", name, cpu_seconds() - start, flops);
}

OPAQUE static void *worker(void *unused) {
  phase("divide", divide, 0.25);
  return NULL;
}

int main(void) {
  pthread_t thread = start(worker, 0);
  phase("multiply", multiply, 0.45);
  phase("add", add, 0.2);
  join(thread);
  return ok();
}
