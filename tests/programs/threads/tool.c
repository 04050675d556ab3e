/* An OpenMP tool of the user's, which says when a parallel region begins. GCC has no omp-tools.h,
   so the few declarations are here. */
#include <stdio.h>

enum { PARALLEL_BEGIN = 3 };
typedef int (*set_callback)(int event, void (*callback)(void));
typedef set_callback (*lookup)(const char *name);

struct tool {
  int (*initialize)(lookup);
  void (*finalize)(void);
  void *data;
};

static void begin(void) { puts("the tool saw a region"); }

static int initialize(lookup find) {
  find("ompt_set_callback")(PARALLEL_BEGIN, begin);
  return 1;
}

static void finalize(void) {}

struct tool *ompt_start_tool(unsigned version, const char *runtime) {
  static struct tool tool = {initialize, finalize, NULL};
  return &tool;
}
