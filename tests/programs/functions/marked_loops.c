// Regions marked by hand that do not nest with the loops around them.
#include <vt_user.h>

volatile int four = 4;

__attribute__((noinline)) void step(void) { four = 4; }

int main(void) {
    for (int k = 0;; k++) { // loop: left
        VT_USER_START("round");
        if (k == four)
            break;
        VT_USER_END("round");
    }
    step();
    VT_USER_END("round");
    step();

    VT_USER_START("first");
    for (int k = 0; k < four; k++) // loop: entered
        if (k == 0)
            VT_USER_END("first");
}
