/* One rank starts children in every way, and at last replaces itself with `echo replaced`. */
#include "quiet_call.h"
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static int exit_code(pid_t child) {
  int status;
  REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

static void call_often(int times) {
  for (int i = 0; i < times; i++)
    QUIET_CALL();
}

int main(void) {
  char *shell[] = {"sh", "-c", "exit 9", NULL};
  START(1);
  call_often(10);
  pid_t child = fork();
  if (child == 0) {
    /* These are not the parent's calls, although the child inherited its mappings. */
    call_often(MANY_CALLS);
    exit(7);
  }
  call_often(10);
  REQUIRE(exit_code(child) == 7);
  if ((child = vfork()) == 0)
    _exit(8);
  REQUIRE(exit_code(child) == 8);
  REQUIRE(posix_spawnp(&child, "sh", NULL, NULL, shell, environ) == 0 && exit_code(child) == 9);
  REQUIRE(execl("/no/such/program", "none", NULL) == -1);
  call_often(10);
  FINISH();
  execlp("echo", "echo", "replaced", NULL);
  return 1;
}
