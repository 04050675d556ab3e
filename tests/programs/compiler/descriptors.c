/* Closes what it inherited, and gives the numbers to a file that must stay empty. */
#include "check.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

NOINLINE static void work(void) { __asm__ volatile(""); }

int main(void) {
  struct stat status;
  work();
  for (int descriptor = 3; descriptor < 1024; descriptor++)
    close(descriptor);
  int mine = open("mine", O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (int copies = 0; copies < 32; copies++)
    REQUIRE(dup(mine) == mine + 1 + copies);
  for (int call = 0; call < 200000; call++)
    work();
  REQUIRE(fstat(mine, &status) == 0 && status.st_size == 0);
  puts("ok");
}
