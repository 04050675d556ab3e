// Three threads that reach a barrier at different times, five times over.
#include <omp.h>
#include <unistd.h>

int main(void) {
    for (int round = 0; round < 5; round++) {
#pragma omp parallel num_threads(3)
        {
            usleep(2000 * omp_get_thread_num());
#pragma omp barrier
            usleep(100);
        }
    }
    return 0;
}
