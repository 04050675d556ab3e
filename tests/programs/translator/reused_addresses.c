/* Two libraries, found through RUNPATH, take turns at one address. Two threads call them. */
#include "check.h"
#include <dlfcn.h>

static pthread_barrier_t turn;
static void *volatile function;
static volatile int expected;

static void *call_each(void *unused) {
  for (int i = 0; i < 20; i++) {
    pthread_barrier_wait(&turn);
    EQUAL(call(function), expected);
    pthread_barrier_wait(&turn);
  }
  return NULL;
}

int main(void) {
  pthread_barrier_init(&turn, NULL, 2);
  pthread_t other = start(call_each, 0);
  int reused = 0;
  for (int i = 0; i < 20; i++) {
    void *library = dlopen(i % 2 ? "libbeta.so" : "libalpha.so", RTLD_NOW), *before = function;
    CHECK(library);
    function = dlsym(library, i % 2 ? "beta" : "alpha");
    expected = 1 + i % 2;
    reused += function == before;
    pthread_barrier_wait(&turn);
    EQUAL(call(function), expected);
    pthread_barrier_wait(&turn);
    EQUAL(dlclose(library), 0);
  }
  join(other);
  CHECK(reused > 0);
  return ok();
}
