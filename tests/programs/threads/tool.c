/* An OpenMP tool of the user's, which says when a parallel region begins. */
#include <omp-tools.h>
#include <stdio.h>

static void begin(void) { puts("the tool saw a region"); }

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
  ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_parallel_begin, begin);
  return 1;
}

static void finalize(ompt_data_t *data) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return &tool;
}
