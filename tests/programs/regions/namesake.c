// A second file for tree.c, with a static function of the same name.
#include <unistd.h>

static void helper(void) { usleep(2000); }

void other_file(void) {
    helper();
    helper();
}
