/* `system` and `popen` give the shell's status and output. */
#include "check.h"

int main(void) {
  int status = system("echo from the shell; exit 3");
  EQUAL(WEXITSTATUS(status), 3);
  status = system("kill -TERM $$");
  EQUAL(WTERMSIG(status), SIGTERM);
  char line[16];
  FILE *pipe = popen("echo abc | tr a-c x-z", "r");
  CHECK(fgets(line, sizeof line, pipe) && strcmp(line, "xyz\n") == 0);
  EQUAL(pclose(pipe), 0);
  return ok();
}
