// Small, frequent regions with awkward names, beside large ones that careless patterns would hit.
#include <unistd.h>

#define VTRACE 1
#include <vt_user.h>

static const char *const SMALL[] = {"a*;b #1", "@x\xff"};
static const char *const LARGE[] = {"a", "b", "all;b #1"};
static volatile long sink;

struct Grid {
    long operator[](int index) { return sink + index; }
    Grid &operator--() { return *this; }
};

void scale(int *factor) { sink = *factor; }
void scale(int **) { usleep(1000); }

namespace mesh {
void step() {
    Grid grid;
    for (int round = 0; round < 2000; round++) {
        scale(&round);
        sink = (--grid)[round];
        for (const char *name : SMALL) {
            VT_USER_START(name);
            VT_USER_END(name);
        }
    }
}
}

int main() {
    mesh::step();
    scale(static_cast<int **>(nullptr));
    for (const char *name : LARGE) {
        VT_USER_START(name);
        usleep(1000);
        VT_USER_END(name);
    }
}
