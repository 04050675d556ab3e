/* Does what a handler for a crash does, on a stack of its own, and as the thread's first recorded
   calls. Parent and child each print how many bytes of that stack were used. */
#include "common.h"
#include <signal.h>
#include <sys/wait.h>

static unsigned char stack[1 << 16];
static pid_t child;

static void handler(int number) {
  char *words[] = {"/nonesuch", NULL};
  if ((child = fork()))
    waitpid(child, NULL, 0);
  else
    execv(words[0], words);
  REQUIRE(number == SIGUSR1 && write(1, "", 0) == 0);
}

int main(void) {
  memset(stack, 0x55, sizeof stack);
  REQUIRE(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
  size_t unused = 0;
  while (stack[unused] == 0x55)
    unused++;
  printf("%zu\n", sizeof stack - unused);
  return child ? ok() : 0;
}
