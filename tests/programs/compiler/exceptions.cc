// Exceptions that pass instrumented frames. Clang's code calls no exit hook on the way.
#include "check.h"

static volatile int sink;

NOINLINE static void tidy() { sink = sink + 1; }
NOINLINE static void raise_error() {
  if (sink >= 0)
    throw 1;
}
static inline __attribute__((always_inline)) void inlined() { raise_error(); }

// Its frame is larger than those that the exception left.
NOINLINE static void recover() {
  volatile char block[4000];
  block[0] = 1;
  sink = block[0];
}

struct Guard {
  UNSEEN ~Guard() { tidy(); }
};

NOINLINE static void deeper() { inlined(); }

NOINLINE static void guarded() {
  Guard guard;
  deeper();
}

NOINLINE static void pass_on() {
  try {
    guarded();
  } catch (...) {
    tidy();
    throw;
  }
}

// Only the second level catches, so the level must be told from the function.
NOINLINE static void descend(int level) {
  if (level == 4)
    raise_error();
  if (level != 2)
    return descend(level + 1);
  try {
    descend(level + 1);
  } catch (int) {
    recover();
  }
}

// Inlined into main, like the two that the exception leaves, and still open in its handler.
static inline __attribute__((always_inline)) void through() { inlined(); }
static inline __attribute__((always_inline)) void attempt() {
  try {
    through();
  } catch (int) {
    recover();
  }
}

int main() {
  for (int round = 0; round < 20; round++) {
    try {
      pass_on();
    } catch (int) {
      recover();
    }
    try {
      inlined();
    } catch (int) {
    }
    attempt();
    tidy();
  }
  descend(1);
  puts("ok");
}
