/* A thread ends the process with status 3, and main returns while its trace is being moved. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <unistd.h>

static void *give_up(void *unused) {
    _exit(3);
    return unused;
}

int main(void) {
    int null = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 500000; i++)
        if (write(null, "", 1) != 1) return 1;
    pthread_t thread;
    pthread_create(&thread, NULL, give_up, NULL);
    glob_t found;
    while (glob("run/processes/*.part", 0, NULL, &found) != 0) {}
    return 0;
}
