/* A library that calls a different kernel at each moment of its life. */
#include <stdlib.h>

void sse(char *), x87(char *), loops(char *), string_moves(char *);

static _Alignas(64) char data[1 << 16];

static void exit_handler(void) { loops(data); }

__attribute__((constructor)) static void constructor(void) {
    sse(data);
    atexit(exit_handler);
}

__attribute__((destructor)) static void destructor(void) { x87(data); }

void library_work(int calls) {
    while (calls--) string_moves(data);
}
