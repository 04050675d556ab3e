// Loops in ranks, in threads, around exceptions, and in a thread that the process's end stops.
#include <atomic>
#include <cstdlib>
#include <mpi.h>
#include <thread>

#define KERNEL extern "C" __attribute__((noinline))

volatile double sink;
std::atomic<long> rounds;

KERNEL void add(int n) {
    for (int k = 0; k < n; k++)
        sink = sink + 1;
}

KERNEL void fail_at_times(int k) {
    if (k % 4 == 1)
        throw k;
}

KERNEL void catching(int n) {
    for (int k = 0; k < n; k++) {
        try {
            fail_at_times(k);
        } catch (int) {
            sink = sink + 1;
        }
    }
}

KERNEL void endless(long step) {
    for (step *= step;;)
        rounds += step;
}

int main(int count, char **words) {
    int rank, n = std::atoi(words[1]);
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    add(n * (rank + 1));
    std::thread([=] { add(n), add(2 * n); }).join();
    catching(n);
    MPI_Finalize();
    std::thread(endless, count - 1).detach();
    while (rounds < 1000)
        std::this_thread::yield();
}
