/* A child belongs to its parent's run, whatever has become of the environment. */
#include "check.h"

int main(void) {
  clearenv();
  pid_t child = fork();
  tick();
  if (child == 0)
    _exit(0);
  EQUAL(ending(child), 0);
  return ok();
}
