/* A nested function's address is that of code on the stack, as in Fortran's internal procedures. */
#include "check.h"

OPAQUE static int descend(int depth) {
  int own(void) {
    tick();
    return depth;
  }
  return call(own) + (depth > 0 ? descend(depth - 1) : 0) + call(own);
}

static void *body(void *unused) {
  for (int i = 0; i < 10; i++)
    EQUAL(descend(100 + i), (100 + i) * (101 + i));
  return NULL;
}

int main(void) {
  body(NULL);
  join(start(body, 0));
  return ok();
}
