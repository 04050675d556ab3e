// Every way into a parallel region. The program checks its own sums.
#include "common.h"
#include <atomic>
#include <omp.h>

static std::atomic<int> sum;

#define PRAGMA(text) _Pragma(#text)
#define LOOP(kind)                                                                                 \
  PRAGMA(omp parallel for num_threads(3) schedule(kind))                                           \
  for (int i = 0; i < 100; i++)                                                                    \
    sum += i

static void loops() {
  LOOP(static);
  LOOP(dynamic);
  LOOP(guided);
  LOOP(runtime);
  LOOP(monotonic : dynamic);
  LOOP(monotonic : guided);
  LOOP(monotonic : runtime);
  LOOP(nonmonotonic : runtime);
  REQUIRE(sum.exchange(0) == 8 * 4950);
}

static void sections() {
#pragma omp parallel sections num_threads(3)
  {
    sum += 1;
#pragma omp section
    sum += 2;
  }
  REQUIRE(sum.exchange(0) == 3);
}

static void reductions() {
  int total = 0;
#pragma omp parallel num_threads(3) reduction(task, + : total)
  {
#pragma omp task in_reduction(+ : total)
    total += 5;
  }
  REQUIRE(total == 15);
}

static void cancellation() {
  REQUIRE(omp_get_cancellation());
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == 1) {
#pragma omp cancel parallel
    }
#pragma omp barrier
    sum++;
  }
  REQUIRE(sum == 0);
}

static void others() {
  int next = 0;
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(3)
  {
    int copied = 0;
#pragma omp single copyprivate(copied)
    copied = 7;
    REQUIRE(copied == 7);
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 30; i++)
#pragma omp ordered
      REQUIRE(next++ == i);
    omp_set_nest_lock(&lock);
    omp_set_nest_lock(&lock);
    REQUIRE(omp_test_nest_lock(&lock) == 3);
    for (int i = 0; i < 3; i++)
      omp_unset_nest_lock(&lock);
  }
}

int main() {
  loops();
  sections();
  reductions();
  cancellation();
  others();
  return ok();
}
