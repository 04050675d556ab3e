/* Lock contention among C++ threads: both compute while they hold one mutex.
   With --mended, they hold it only to add their result. */
#include "stopwatch.h"
#include <algorithm>
#include <mutex>
#include <thread>

enum { ITEMS = 200, DEGREE = 1000000 };

static std::mutex mutex;
static double sum;

static double weight(long item) {
    double x = (double)item / ITEMS, y = 0;
    for (int power = 0; power < DEGREE; power++) y = y * x + 1;
    return y;
}

static void accumulate(bool mended, double *waited_s) {
    for (long item = 0; item < ITEMS; item++) {
        double part = mended ? weight(item) : 0;
        double start = seconds(CLOCK_MONOTONIC);
        std::lock_guard<std::mutex> guard(mutex);
        *waited_s += seconds(CLOCK_MONOTONIC) - start;
        sum += mended ? part : weight(item);
    }
}

int main(int argc, char **argv) {
    double waited_s[2] = {};
    std::thread first(accumulate, is_mended(argc, argv), &waited_s[0]);
    std::thread second(accumulate, is_mended(argc, argv), &waited_s[1]);
    first.join();
    second.join();
    printf("sum: %g\ncost: %.3f s\n", sum, std::max(waited_s[0], waited_s[1]));
}
