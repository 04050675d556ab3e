/* The calls that GCC made for a parallel region before 4.9. */
#include "common.h"
#include <stdatomic.h>

void GOMP_parallel_start(void (*)(void *), void *, unsigned);
void GOMP_parallel_end(void);

static void body(void *sum) { ++*(atomic_int *)sum; }

int main(void) {
  atomic_int sum = 0;
  for (int i = 0; i < 4; i++) {
    GOMP_parallel_start(body, &sum, 3);
    body(&sum);
    GOMP_parallel_end();
  }
  REQUIRE(sum == 12);
  return ok();
}
