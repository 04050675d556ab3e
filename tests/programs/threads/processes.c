/* Starts children in every way. Each ends with a status of its own. */
#include "common.h"
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define TEN "1", "2", "3", "4", "5", "6", "7", "8", "9", "10"
#define FIFTY TEN, TEN, TEN, TEN, TEN

static void await(pid_t child, int code) {
  int status;
  REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == code);
}

#define CHILD(start, code, work)                                                                   \
  do {                                                                                             \
    pid_t child = start();                                                                         \
    if (child == 0) {                                                                              \
      work;                                                                                        \
      _exit(98);                                                                                   \
    }                                                                                              \
    await(child, code);                                                                            \
  } while (0)

static void failures(void) {
  char *none[] = {"none", NULL};
  REQUIRE(execl("/none", "none", NULL) == -1 && errno == ENOENT);
  REQUIRE(execle("/", "none", NULL, none + 1) == -1 && errno == EACCES);
  REQUIRE(execlp("no-such-program", "none", NULL) == -1);
  REQUIRE(execv("/none", none) == -1 && errno == ENOENT);
  REQUIRE(execvp("no-such-program", none) == -1);
  REQUIRE(execve("/none", none, environ) == -1 && errno == ENOENT);
  REQUIRE(execvpe("no-such-program", none, environ) == -1);
  REQUIRE(fexecve(1000, none, environ) == -1 && errno == EBADF);
  REQUIRE(wait(NULL) == -1 && errno == ECHILD);
}

int main(void) {
  char *own[] = {"CODE=14", NULL}, *shell[] = {"sh", "-c", "exit $CODE", NULL}, line[8];
  failures();
  CHILD(fork, 10, (nap(50), exit(10)));
  CHILD(fork, 11, execl("/bin/sh", "sh", "-c", "exit 11", NULL));
  CHILD(vfork, 150, execlp("sh", "sh", "-c", "exit $#", "name", FIFTY, FIFTY, FIFTY, NULL));
  CHILD(vfork, 13, (execl("/none", "none", NULL), _exit(13)));
  CHILD(vfork, 14, execle("/bin/sh", "sh", "-c", "exit $CODE", "name", TEN, NULL, own));
  CHILD(fork, 15, (clearenv(), execl("/bin/sh", "sh", "-c", "exit ${HOME:-15}", NULL)));
#if __GLIBC_PREREQ(2, 34)
  CHILD(_Fork, 16, (wait(NULL), _exit(16)));
#else
  CHILD(fork, 16, (wait(NULL), _exit(16)));
#endif

  pid_t child;
  own[0] = "CODE=17";
  REQUIRE(posix_spawn(&child, "/bin/sh", NULL, NULL, shell, own) == 0);
  await(child, 17);
  REQUIRE(posix_spawnp(&child, "no-such-program", NULL, NULL, shell, environ) != 0);
  REQUIRE(WEXITSTATUS(system("exit 18")) == 18);
  REQUIRE(WTERMSIG(system("kill -USR1 $$")) == SIGUSR1);
  FILE *pipe = popen("echo text; exit 19", "r");
  REQUIRE(fgets(line, sizeof line, pipe) && WEXITSTATUS(pclose(pipe)) == 19);

  if ((child = fork()) == 0)
    raise(SIGKILL);
  siginfo_t info;
  REQUIRE(waitid(P_PID, child, &info, WEXITED) == 0 && info.si_status == SIGKILL);
  return ok();
}
