/* Knows nothing of Purlin. With an argument, it gives descriptor 1 to a file of that name. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static void rest(void) { usleep(2000); }

int main(int argc, char **argv) {
  if (argc > 1) dup2(open(argv[1], O_WRONLY | O_CREAT, 0666), 1);
  for (int i = 0; i < 5; i++) rest();
  puts("ok");
  return 0;
}
