/* Writes two bytes to each of so many files, and is then killed. */
#include "check.h"
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int main(int count, char **arguments) {
  for (int i = 0; i < atoi(arguments[1]); i++) {
    char name[16];
    snprintf(name, sizeof name, "%d", i);
    int file = creat(name, 0600);
    CHECK(write(file, "ab", 2) == 2 && close(file) == 0 && unlink(name) == 0);
  }
  raise(SIGKILL);
}
