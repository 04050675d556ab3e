/* Every family of the user API, used correctly. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vt_user.h>

static void regions(unsigned solve) {
  unsigned old = VT_USER_DEF("old form");
  char name[16];
  VT_USER_START("outer");
  for (int i = 0; i < 6; i++) {
    snprintf(name, sizeof name, "step %d", i % 2);
    VT_USER_START(name);
    VT_USER_START2(solve);
    VT_USER_END2(solve);
    VT_USER_END(name);
  }
  VT_USER_START_ID(old);
  VT_USER_END_ID(old);
  VT_USER_START2(solve);
  VT_USER_END("solve");
  VT_USER_END("outer");
  (void)old, (void)solve;
}

static void counters(void) {
  unsigned group = VT_COUNT_GROUP_DEF("Solver");
  unsigned ids[] = {VT_COUNT_DEF("signed", "m", VT_COUNT_TYPE_SIGNED, group),
                    VT_COUNT_DEF("unsigned", "#", VT_COUNT_TYPE_UNSIGNED, VT_COUNT_DEFGROUP),
                    VT_COUNT_DEF("float", "s", VT_COUNT_TYPE_FLOAT, group),
                    VT_COUNT_DEF("double", "", VT_COUNT_TYPE_DOUBLE, group)};
  VT_COUNT_SIGNED_VAL(ids[0], LLONG_MIN);
  VT_COUNT_UNSIGNED_VAL(ids[1], ULLONG_MAX);
  VT_COUNT_FLOAT_VAL(ids[2], 1.5f);
  VT_COUNT_DOUBLE_VAL(ids[3], 0.1);
  VT_COUNT_SIGNED_VAL(ids[3], -7);
  (void)group, (void)ids;
}

static void control(void) {
  VT_ON();
  VT_OFF();
  printf("off: %d\n", VT_IS_ON());
  VT_USER_START("unseen");
  VT_USER_END("unseen");
  VT_ON();
  printf("on: %d\n", VT_IS_ON());
  VT_BUFFER_FLUSH();
  VT_SET_REWIND_MARK();
  VT_COMMENT("withdrawn");
  VT_REWIND();
  VT_TIMESYNC();
  VT_UPDATE_COUNTER();
  VT_MEMHOOKS_OFF();
  VT_MEMHOOKS_ON();
}

int main(void) {
  unsigned solve = VT_USER_DEF("solve", "Numerics", "solver.c", 42);
  unsigned marker = VT_MARKER_DEF("diverged", VT_MARKER_TYPE_WARNING);
  unsigned pipeline = VT_COMM_DEF("pipeline");
  errno = EDOM;
  regions(solve);
  counters();
  VT_MARKER(marker, "100%s %n");
  VT_COMMENT_DEF("about the run");
  VT_SEND(pipeline, 7, 1024);
  VT_MSG_RECV(VT_COMM_WORLD, 8, 16);
  if (errno != EDOM) return 1;
  control();
  VT_COMMENT("the end");
  fflush(stdout);
  if (fork() == 0) {
    VT_USER_START2(solve);
    VT_RECV(pipeline, 7, 1024);
    VT_USER_END2(solve);
    return 0;
  }
  wait(NULL);
  (void)marker, (void)pipeline;
  return 0;
}
