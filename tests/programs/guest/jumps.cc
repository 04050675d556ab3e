// One rank leaves frames that called MPI by exception and by longjmp.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "quiet_call.h"
#include <csetjmp>

static std::jmp_buf landing;

__attribute__((noinline)) static void escape(bool by_longjmp) {
  QUIET_CALL();
  if (by_longjmp)
    std::longjmp(landing, 1);
  throw 1;
}

__attribute__((noinline)) static void rethrow(bool by_longjmp) {
  try {
    escape(by_longjmp);
  } catch (...) {
    QUIET_CALL();
    throw;
  }
}

__attribute__((noinline)) static void landed() { QUIET_CALL(); }

int main() {
  START(1);
  for (volatile int i = 0; i < 200; i = i + 1) {
    try {
      if (!setjmp(landing))
        rethrow(i % 2);
    } catch (int) {
    }
    landed();
  }
  FINISH();
}
