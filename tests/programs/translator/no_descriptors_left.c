/* Runs new code when no file can be opened any more. */
#include "check.h"
#include <sys/resource.h>

int main(void) {
  tick();
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
  while (dup(1) >= 0) {
  }
  char *code = guarded(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
  write_function(code, 7);
  EQUAL(call(code), 7);
  for (int number = 3; number < 32; number++)
    close(number);
  return ok();
}
