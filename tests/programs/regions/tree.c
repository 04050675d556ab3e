// A call tree whose counts are known. The argument picks how it ends.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void other_file(void);

static volatile long sink;

static void helper(void) { usleep(1000); }

// Its first instruction is lines away from its name.
void
nap(int milliseconds)
{
    usleep(1000 * milliseconds);
}

void tiny(int round) {
    sink++;
    if (round == 299999) nap(10);
}

void hot(void) {
    for (int round = 0; round < 300000; round++) tiny(round);
}

void descend(int levels) {
    if (levels > 1)
        descend(levels - 1);
    else
        usleep(10000);
    sink++;
}

void stop(const char *how) {
    usleep(10000);
    if (!strcmp(how, "exit")) exit(0);
    if (!strcmp(how, "kill")) raise(SIGKILL);
}

int main(int count, char **arguments) {
    for (int round = 0; round < 3; round++) helper();
    other_file();
    nap(20);
    hot();
    descend(count > 2 ? atoi(arguments[2]) : 3);
    stop(count > 1 ? arguments[1] : "return");
    return 0;
}
