/* Prints the nanoseconds of one small `write`, `fwrite`, `fprintf` or `fscanf` on a file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

int main(int count, char **arguments) {
  const char *call = arguments[1];
  int calls = atoi(arguments[2]), number, done = 0;
  FILE *file = fopen("data", "w+");
  for (int i = 0; i < calls; i++)
    fputs("1234567\n", file);
  rewind(file);
  double start = now();
  if (strcmp(call, "write") == 0)
    for (int i = 0, descriptor = fileno(file); i < calls; i++)
      done += write(descriptor, "1234567\n", 8) == 8;
  else if (strcmp(call, "fwrite") == 0)
    for (int i = 0; i < calls; i++)
      done += fwrite("1234567\n", 8, 1, file);
  else if (strcmp(call, "fprintf") == 0)
    for (int i = 0; i < calls; i++)
      done += fprintf(file, "%7d\n", i) > 0;
  else
    for (int i = 0; i < calls; i++)
      done += fscanf(file, "%d", &number);
  printf("result %f\n", (now() - start) / calls);
  return done != calls;
}
