/* Built with -finstrument-functions. Makes ARG1 calls, of 16 functions, up to three deep. Their
 * order and lengths are random, so that a decoder's branches cannot learn the trace. */
#include <stdlib.h>

static unsigned long state = 1;
static long calls;
static void (*const functions[16])(int);

__attribute__((no_instrument_function)) static inline void work(int depth) {
  state = state * 6364136223846793005 + 1442695040888963407;
  unsigned long drawn = state >> 32;
  for (unsigned long turn = drawn & 0x300 ? 0 : drawn & 0xff; turn > 0; turn--)
    __asm__ volatile("");
  for (int callees = depth < 2 ? drawn >> 10 & 3 : 0; callees > 0 && calls > 0; callees--) {
    calls--;
    functions[state >> 60](depth + 1);
  }
}

#define FOUR(EACH, p) EACH(p##0) EACH(p##1) EACH(p##2) EACH(p##3)
#define ALL(EACH) FOUR(EACH, a) FOUR(EACH, b) FOUR(EACH, c) FOUR(EACH, d)
#define DEFINE(name) static void name(int depth) { work(depth); }
#define LIST(name) name,
ALL(DEFINE)
static void (*const functions[16])(int) = {ALL(LIST)};

int main(int count, char **arguments) {
  calls = atol(arguments[1]) - 1;
  while (calls-- > 0)
    functions[state >> 60](0);
  return 0;
}
