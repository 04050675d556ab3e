/* A thread spins in generated code until another thread rewrites the jump. */
#include "check.h"

static void *spin(void *code) { return (void *)(long)call(code); }

int main(void) {
  for (int i = 0; i < 10; i++) {
    volatile char *code = guarded(2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    /* again: movb $1, the next page; jmp again */
    memcpy((char *)code, "\xc6\x05\xf9\x0f\0\0\x01\xeb\xf7", 9);
    write_function((char *)code + 9, i);
    pthread_t spinner = start(spin, (long)code);
    while (!code[PAGE])
      usleep(100);
    code[8] = 0;
    EQUAL(join(spinner), i);
  }
  return ok();
}
