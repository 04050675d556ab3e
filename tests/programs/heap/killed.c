/* Dies at its peak, which no free has followed. */
#include <signal.h>
#include <stdlib.h>

static void *volatile block;

int main(void) {
  free(block = malloc(5000));
  for (int round = 0; round < 10; round++) block = malloc(1000);
  return raise(SIGKILL);
}
