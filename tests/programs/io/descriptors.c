/* Gets descriptors in every way. Each file is written as many bytes as its name says.
   Descriptor 9 is inherited. */
#define _GNU_SOURCE
#include "check.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char block[100];

static void put(int descriptor, int bytes) { CHECK(write(descriptor, block, bytes) == bytes); }

static int create_unseen(const char *name) {
  return syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CREAT, 0600);
}

static void copies(void) {
  int first = creat("10", 0600), second = dup(first);
  put(first, 1);
  close(first);
  put(second, 2);
  put(fcntl(second, F_DUPFD, 500), 3);
  int other = creat("5", 0600);
  put(other, 5);
  put(dup2(second, other), 4);
}

static void behind_our_back(void) {
  int number = creat("6", 0600);
  put(number, 6);
  syscall(SYS_close, number);
  CHECK(create_unseen("7") == number);
  put(number, 7);
  syscall(SYS_close, number);
  int ends[2];
  CHECK(pipe(ends) == 0 && ends[0] == number);
  put(ends[1], 30);
  CHECK(read(ends[0], block, 100) == 30);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  put(ends[0], 40);
}

static void streams(void) {
  int number = creat("11", 0600);
  put(number, 8);
  FILE *file = fdopen(number, "w");
  fwrite(block, 1, 3, file);
  file = freopen("12", "w", file);
  fwrite(block, 1, 12, file);
  fflush(file);
  syscall(SYS_dup2, create_unseen("13"), fileno(file));
  fwrite(block, 1, 13, file);
  fclose(file);

  file = fmemopen(block, sizeof block, "w");
  fputs("in memory", file);
  fclose(file);
}

static void failures(void) {
  CHECK(open("missing", O_RDONLY) == -1 && errno == ENOENT);
  CHECK(write(999, block, 1) == -1 && errno == EBADF);
  int full = open("/dev/full", O_WRONLY);
  CHECK(write(full, block, 1) == -1 && errno == ENOSPC);
  CHECK(read(full, block, 1) == -1 && errno == EBADF);
  errno = EDOM;
  FILE *file = fopen("14", "w");
  fwrite(block, 1, 14, file);
  fclose(file);
  CHECK(errno == EDOM);
}

int main(void) {
  put(9, 9);
  copies();
  behind_our_back();
  streams();
  failures();
  CHECK(mkdir("folder", 0700) == 0 && chdir("folder") == 0);
  put(openat(open("..", O_PATH), "15", O_WRONLY | O_CREAT, 0600), 15);
  int shared = creat("../16", 0600);
  put(shared, 6);
  if (fork() == 0) {
    put(shared, 10);
    _exit(0);
  }
  wait(NULL);
  put(dup(2), 3);
}
