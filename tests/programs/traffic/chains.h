/* Two functions whose steps take equally long, of which a cache simulation slows one far more than
 * the other. Each waits for its own results, so that a busy neighbour changes little. */
enum { LENGTH = 1024 };

__attribute__((noipa)) double in_registers(double x, long steps) {
  for (long i = 0; i < steps; i++)
    x = x * 0.999 + 1;
  return x;
}

__attribute__((noipa)) double in_memory(double x, long steps) {
  static volatile double zeros[LENGTH + 32];
  for (long i = 0; i < steps; i++) {
    volatile double *at = zeros + (i & (LENGTH - 1));
    x = x * at[0] + (at[8] + at[16]);
  }
  return x;
}
