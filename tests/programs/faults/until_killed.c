/* Operates for ever. The ledger has its pid, and then each thread's completed operations. */
#include "operation.h"

static void *operate(void *completed) {
  for (volatile double sum = 0;; ++*(volatile long *)completed)
    sum = operation(sum);
  return NULL;
}

int main(void) {
  volatile long *ledger = map_ledger();
  open_sink();
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#else
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, operate, (void *)(ledger + 2)) == 0);
#endif
  ledger[0] = getpid();
  operate((void *)(ledger + 1));
}
