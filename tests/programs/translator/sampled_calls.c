/* Little but calls, returns and indirect jumps, so that most samples fall in added code. Each
 * function has one caller: main, outer, framed, by_pointer, switched, leaf. */
#include "spin.h"

static volatile long sink;

OPAQUE static long leaf(long value) { return value + 1; }

OPAQUE static long switched(long value) {
  switch (value % 8) {
  case 0: return leaf(value) + 3;
  case 1: return leaf(value + 5) ^ 1;
  case 2: return leaf(value * 3) - 2;
  case 3: return leaf(value - 7) * 5;
  case 4: return leaf(~value) | 9;
  case 5: return leaf(value << 2) & 77;
  default: return value;
  }
}

OPAQUE static long by_pointer(long value) { return switched(value) + switched(value + 3); }

static long (*volatile pointer)(long) = by_pointer;

/* Its frame can be found only through RBP. */
OPAQUE static long framed(long value) {
  volatile char array[value % 64 + 1];
  array[0] = 1;
  return pointer(value) + array[0];
}

OPAQUE static void outer(void) {
  for (long value = 0; value < 20000; value++)
    sink += framed(value);
}

int main(void) {
  FOR_SECONDS(0.8) outer();
  return ok();
}
