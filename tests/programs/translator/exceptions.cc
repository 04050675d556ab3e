// Exceptions are rethrown across frames, pass through the C library and leave a signal handler;
// `longjmp` crosses the same frames. Build with -fnon-call-exceptions.
#include "check.h"
#include <stdexcept>
#include <thread>

static thread_local jmp_buf back;
static thread_local int destroyed;

struct Guard {
  ~Guard() { destroyed++; }
};

OPAQUE static void leaf(bool jump) {
  if (jump)
    longjmp(back, 1);
  Guard guard;
  throw std::runtime_error("thrown");
}

OPAQUE static void middle(bool jump) {
  try {
    leaf(jump);
  } catch (...) {
    Guard guard;
    throw;
  }
}

static void rounds() {
  for (volatile int i = 0; i < 100; i = i + 1) {
    try {
      int pair[2] = {};
      qsort(pair, 2, sizeof *pair, [](const void *, const void *) { return middle(false), 0; });
    } catch (const std::exception &error) {
      CHECK(strcmp(error.what(), "thrown") == 0);
      tick();
    }
    if (!setjmp(back))
      middle(true);
    tick();
  }
  EQUAL(destroyed, 200);
}

OPAQUE static int load(volatile int *place) {
  Guard guard;
  return *place;
}

int main() {
  std::thread other(rounds);
  rounds();
  other.join();
  handle(SIGSEGV, [](int number, siginfo_t *, void *) { throw number; }, SA_NODEFER);
  try {
    load(nullptr);
  } catch (int number) {
    EQUAL(number, SIGSEGV);
  }
  EQUAL(destroyed, 201);
  return ok();
}
