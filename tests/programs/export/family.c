/* A thread, a child, awkward names, a file and a hot function; prints "ok" and exits with 3.
 * With "orphan", the child waits for the file "go". With "killed", SIGKILL comes in last(). */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vt_user.h>

static void tiny(void) {}

static void *worker(void *unused) {
  for (int i = 0; i < 150000; i++) tiny();
  return unused;
}

static void in_child(void) {}

static void last(int killed) {
  if (killed) raise(SIGKILL);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "", *name = "=a\"b\nE1,\xff";
  int orphan = !strcmp(mode, "orphan"), file = open("data", O_WRONLY | O_CREAT, 0666);
  pthread_t thread;
  if (write(file, "12345", 5) != 5 || close(file) || open("missing", O_RDONLY) >= 0) return 1;
  VT_USER_START(name);
  VT_COMMENT(name);
  VT_USER_END(name);
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    for (int i = 0; orphan && i < 6000 && access("go", F_OK); i++) usleep(10000);
    in_child();
    _exit(0);
  }
  if (!orphan) wait(NULL);
  last(!strcmp(mode, "killed"));
  puts("ok");
  (void)name;
  return 3;
}
