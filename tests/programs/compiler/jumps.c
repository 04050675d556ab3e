/* Each kind of longjmp, across several frames, to callers with small and large frames. */
#include "check.h"
#include <setjmp.h>

enum { PLAIN, UNDERSCORE, WITH_MASK, KINDS };
static jmp_buf landing;
static sigjmp_buf landing_with_mask;
static volatile int landings;

NOINLINE static void escape(int kind) {
  if (kind == PLAIN)
    longjmp(landing, 1);
  if (kind == UNDERSCORE)
    _longjmp(landing, 1);
  siglongjmp(landing_with_mask, 1);
}

NOINLINE static void middle(int kind) { escape(kind); }
static inline __attribute__((always_inline)) void inlined(int kind) { middle(kind); }

NOINLINE static void small(void) { landings++; }

NOINLINE static void large(void) {
  volatile char block[4000];
  block[0] = 1;
  landings += block[0];
}

/* It returns at once, with no call between the jump and its exit hook. */
NOINLINE static void attempt(void) {
  if (!setjmp(landing))
    middle(PLAIN);
}

int main(void) {
  for (volatile int round = 0; round < 10 * KINDS; round++) {
    if (round % KINDS == WITH_MASK) {
      if (!sigsetjmp(landing_with_mask, 1))
        middle(WITH_MASK);
    } else if (!setjmp(landing)) {
      middle(round % KINDS);
    }
    round % 2 ? small() : large();
  }
  for (volatile int round = 0; round < 5; round++) {
    attempt();
    if (!setjmp(landing))
      inlined(PLAIN);
    small();
  }
  REQUIRE(landings == 35);
  puts("ok");
}
