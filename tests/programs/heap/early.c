/* A library that allocates in its constructor. */
#include <stdlib.h>

static void *volatile block;

__attribute__((constructor)) static void starts(void) { block = malloc(123); }
__attribute__((destructor)) static void ends(void) { free(block); }
