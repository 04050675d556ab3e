/* For two ranks. In each of 10 steps rank 1 works for 40 ms and then sends to rank 0, which works
   for 10 ms. Everything that has a name is called like markup: `planted [STEPS]`. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vt_user.h>

#define MARKUP "</script><img src=x onerror=alert(1)><!--&amp;"

static double cpu_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

__attribute__((noipa)) static void work(double seconds) {
  for (double end_s = cpu_s() + seconds; cpu_s() < end_s;)
    for (volatile double x = 0; x < 1e5;) x++; /* hot </script><script>alert(2)</script> */
}

void *volatile block;

__attribute__((noipa)) static void lose(const char *text) { block = strdup(text); }

int main(int count, char **words) {
  static char data[4096];
  int rank;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  VT_USER_START("steps");
  for (int step = 0; step < (count > 1 ? atoi(words[1]) : 10); step++) {
    VT_COUNT_DOUBLE_VAL(VT_COUNT_DEF("residual" MARKUP, "m", VT_COUNT_TYPE_DOUBLE, VT_COUNT_DEFGROUP), step + 0.5);
    VT_USER_START("work" MARKUP);
    work(rank ? 0.04 : 0.01);
    VT_USER_END("work" MARKUP);
    if (rank) MPI_Send(data, sizeof data, MPI_CHAR, 0, 9, MPI_COMM_WORLD);
    else MPI_Recv(data, sizeof data, MPI_CHAR, 1, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!rank && step == 4) VT_MARKER(VT_MARKER_DEF("half" MARKUP, VT_MARKER_TYPE_WARNING), "way" MARKUP);
  }
  VT_USER_END("steps");
  block = malloc(3000000); /* leaks */
  lose("a small leak");
  for (int poll = 0, found; poll < 50; poll++) MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  FILE *file = fopen("<img src=x onerror=alert(3)>", "w");
  fwrite(data, 1, 1234, file);
  fclose(file);
  return MPI_Finalize();
}
