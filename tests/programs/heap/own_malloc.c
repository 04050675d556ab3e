/* An allocator inside the executable. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size) { return arena + (used += (size + 15) / 16 * 16) - (size + 15) / 16 * 16; }
void *calloc(size_t count, size_t size) { return arena + (used += 16 * count * size) - 16 * count * size; }
void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
void free(void *block) {}

int main(void) { return puts(strdup("ok")) < 0; }
