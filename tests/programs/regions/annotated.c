// Counters and markers at the edges of their types, in two processes.
#include <limits.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define VTRACE 1
#include <vt_user.h>

int main(void) {
    unsigned group = VT_COUNT_GROUP_DEF("solver");
    unsigned whole = VT_COUNT_DEF("whole", "#", VT_COUNT_TYPE_UNSIGNED, group);
    unsigned negative = VT_COUNT_DEF("negative", "#", VT_COUNT_TYPE_SIGNED, group);
    unsigned real = VT_COUNT_DEF("residual", "m/s", VT_COUNT_TYPE_DOUBLE, group);
    unsigned warning = VT_MARKER_DEF("diverging", VT_MARKER_TYPE_WARNING);

    VT_USER_START("solve");
    VT_COUNT_UNSIGNED_VAL(whole, ULLONG_MAX);
    VT_COUNT_SIGNED_VAL(negative, LLONG_MIN + 1);
    VT_COUNT_DOUBLE_VAL(real, 0.1);
    VT_COUNT_DOUBLE_VAL(real, NAN);
    VT_COUNT_DOUBLE_VAL(real, -INFINITY);
    VT_COUNT_DOUBLE_VAL(real, 1e300);
    VT_MARKER(warning, "100%s, \"twice\"\n\033[2J");

    VT_SET_REWIND_MARK();
    VT_COUNT_UNSIGNED_VAL(whole, 7);
    VT_COMMENT("withdrawn");
    VT_REWIND();

    VT_OFF();
    usleep(50000);
    VT_ON();
    VT_USER_END("solve");

    if (fork() == 0) {
        VT_COMMENT("child");
        return 0;
    }
    wait(NULL);
    VT_COMMENT("parent");
    return 0;
}
