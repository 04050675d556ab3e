/* Linked with library.c. Its own kernels run first and last of all that it can hook. */
#include <stdlib.h>

void library_work(int calls), operands(char *), calls_and_jumps(char *);

static _Alignas(64) char data[1 << 16];

static void before_constructors(void) { operands(data); }
__attribute__((section(".preinit_array"), used)) static void (*hook)(void) = before_constructors;

static void exit_handler(void) { calls_and_jumps(data); }

int main(void) {
    atexit(exit_handler);
    library_work(3);
    return 0;
}
