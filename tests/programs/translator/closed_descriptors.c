/* The program finds no strange descriptor, closes all, and gets no strange bytes in its file. */
#include "check.h"
#include <sys/stat.h>

static void *body(void *unused) {
  char text[32];
  for (int i = 0; i < 20000; i++)
    tick();
  strftime(text, sizeof text, "%c", &(struct tm){0});
  return NULL;
}

int main(void) {
  for (int number = 3; number < 1024; number++)
    if (close(number) == 0)
      printf("%d was open\n", number);
  int file = open("mine", O_WRONLY | O_CREAT | O_APPEND, 0600);
  EQUAL(file, 3);
  for (int i = 1; i <= 16; i++)
    EQUAL(dup(file), file + i);
  join(start(body, 0));
  struct stat status;
  fstat(file, &status);
  EQUAL(status.st_size, 0);
  return ok();
}
