/* Each function of the malloc family from a function of its own, with known sizes. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE __attribute__((noinline)) static void
static void *volatile block;
static volatile size_t huge = SIZE_MAX / 2, none = 0;
static void (*volatile release)(void *) = free;

CASE churns(void) {
  for (int round = 0; round < 1000; round++) {
    block = malloc(100);
    free(block);
  }
}
CASE leaks(void) {
  for (int round = 0; round < 3; round++) block = malloc(700); /* the leak */
}
CASE clears(void) { free(block = calloc(7, 11)); }
CASE aligns(void) {
  void *result;
  assert(posix_memalign(&result, 256, 1000) == 0 && (uintptr_t)result % 256 == 0);
  free(result);
  free(block = aligned_alloc(64, 128));
  free(block = memalign(64, 30));
  free(block = valloc(5000));
}
CASE grows(void) {
  block = NULL;
  for (size_t size = 10; size <= 100000; size *= 10) block = realloc(block, size);
  block = reallocarray(block, 3, 5);
  release(block);
}
CASE shrinks_to_nothing(void) {
  block = malloc(40);
  free(block = realloc(block, none));
}
CASE asks_for_nothing(void) { block = malloc(none); }
CASE fails(void) {
  void *result, *volatile kept = malloc(55);
  errno = 0;
  assert(!malloc(huge) && errno == ENOMEM);
  assert(!calloc(huge, 4) && !realloc(kept, huge) && !reallocarray(kept, huge + 1, 2));
  assert(posix_memalign(&result, 3, 8) == EINVAL);
  errno = EDOM;
  free(NULL);
  assert(errno == EDOM);
}
CASE copies(void) { block = strdup("seventeen letters"); /* the copy */ }
CASE makes_the_peak(void) {
  void *volatile first = malloc(300000);
  block = malloc(200000);
  free(first);
  free(block);
}

/* With an argument it leaves out the calls that other tools count in their own ways. */
int main(int count, char **arguments) {
  churns(), leaks(), clears(), aligns(), copies();
  if (count == 1) grows(), shrinks_to_nothing(), asks_for_nothing(), fails();
  makes_the_peak();
  return puts("ok") < 0;
}
