/* A region, a counter and a marker under each of some names that formats take for syntax. */
#include <math.h>
#include <stddef.h>
#include <unistd.h>
#include <vt_user.h>

int main(void) {
  const char *names[] = {"=1+1", "say \"a,b\"", "two\nlines", "bad\xff", "semi;colon", "step 1"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    VT_USER_START(names[i]);
    VT_COUNT_DOUBLE_VAL(VT_COUNT_DEF(names[i], "", VT_COUNT_TYPE_DOUBLE, VT_COUNT_DEFGROUP), i ? i : INFINITY);
    VT_MARKER(VT_MARKER_DEF(names[i], VT_MARKER_TYPE_HINT), names[i]);
    usleep(100);
    VT_USER_END(names[i]);
  }
  return 0;
}
