/* Allocates until a limit on its address space stops it, and frees everything again. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(void) {
  void **list = NULL;
  assert(!setrlimit(RLIMIT_AS, &(struct rlimit){100 << 20, 100 << 20}));
  for (void **node; (node = malloc(400)); list = node) *node = list;
  assert(errno == ENOMEM);
  for (void **next; list; list = next) {
    next = *list;
    free(list);
  }
  return puts("ok") < 0;
}
