/* Small I/O: each value goes to the file in a system call of its own.
   With --mended, a step's values go in one. The file is removed at the end. */
#include "stopwatch.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 100, CELLS = 10000, DEGREE = 150 };

static double values[CELLS];

static void advance(void) {
    for (int cell = 0; cell < CELLS; cell++) {
        double x = (double)cell / CELLS, y = values[cell];
        for (int power = 0; power < DEGREE; power++) y = y * x + 1;
        values[cell] = y;
    }
}

static void save(int file, int at_once) {
    ssize_t size = at_once * sizeof(double);
    for (int cell = 0; cell < CELLS; cell += at_once)
        if (write(file, &values[cell], size) != size) perror("write"), exit(1);
}

int main(int argc, char **argv) {
    char name[] = "values.XXXXXX";
    int file = mkstemp(name);
    if (file < 0) return perror(name), 1;
    double saving_s = 0;
    for (int step = 0; step < STEPS; step++) {
        advance();
        double start = cpu_seconds();
        save(file, is_mended(argc, argv) ? CELLS : 1);
        saving_s += cpu_seconds() - start;
    }
    printf("cost: %.3f s\n", saving_s);
    return close(file) || unlink(name);
}
