// A library whose first catch and first parallel region come at an awkward moment: with -DAWAITED
// on a thread that its constructor waits for, else while dlerror has a message to give.
#include "common.h"
#include <dlfcn.h>
#include <thread>

static void work() {
  int threads = 0;
  try {
    throw 2;
  } catch (int wanted) {
#pragma omp parallel num_threads(wanted) reduction(+ : threads)
    threads++;
  }
  REQUIRE(threads == 2);
}

#ifdef AWAITED
__attribute__((constructor)) static void start() { std::thread(work).join(); }
#endif

extern "C" int run() {
  REQUIRE(!dlopen("libnonesuch.so", RTLD_NOW));
  work();
  const char *message = dlerror();
  REQUIRE(message && strstr(message, "libnonesuch.so"));
  return ok();
}
