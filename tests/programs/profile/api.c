/* Looks up its own call stack through mpiP-API.h, without MPI. */
#include <mpiP-API.h>
#include <stdio.h>
#include <unistd.h>

static __attribute__((noinline)) void print_stack(void) {
  void *stack[2];
  int frames = mpiP_record_traceback(stack, 2);
  for (int level = 0; level < frames; level++) {
    char *file, *function;
    int line;
    if (mpiP_find_src_loc(stack[level], &file, &line, &function) == 0)
      printf("frame %s %s:%d\n", function, file, line);
  }
}

int main(void) {
  char text[32], *file, *function;
  int line;
  mpiP_init_api();
  printf("program %s\n", mpiP_get_executable_name());
  printf("open missing %d\n", mpiP_open_executable("missing"));
  printf("open own %d\n", mpiP_open_executable(mpiP_get_executable_name()));
  print_stack(); /* from main */
  printf("nowhere fails %d\n", mpiP_find_src_loc((void *)16, &file, &line, &function) != 0);
  mpiP_close_executable();
  printf("address %s\n", mpiP_format_address((void *)0xabc123, text));

  mpiP_TIMER start = mpiP_gettime();
  usleep(50000);
  printf("slept %.0f\n", mpiP_gettime() - start);
  return 0;
}
