// Exceptions that leave a loop, and that stay in it. A comment `loop: NAME` names a loop.
#define OPAQUE extern "C" __attribute__((noinline))

volatile int four = 4, sink;

OPAQUE void inside() { sink = 1; }
OPAQUE void after() { sink = 2; }
OPAQUE void throws(int n) {
    for (int k = 0; k < four; k++) // loop: throwing
        if (sink = k; k == n)
            throw k;
}

OPAQUE void catches_inside(int n) {
    for (int j = 0; j < n; j++) { // loop: kept
        try {
            for (int k = 0; k < four; k++) // loop: skipped
                throws(5 - k - j);
        } catch (int) {
            inside();
        }
    }
    after();
}

OPAQUE void catches_outside(int n) {
    try {
        for (int k = 0; k < n; k++) // loop: left
            throws(5 - k);
    } catch (int) {
        after();
    }
}

int main() {
    catches_inside(four);
    catches_outside(four);
}
