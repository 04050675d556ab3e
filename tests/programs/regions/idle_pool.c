// A library's threads sleep while the program works. With an argument, the program first takes its
// last descriptor and starts threads until recording has failed.
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

__attribute__((no_instrument_function)) static void *idle(void *sleeps) {
    while (sleeps) {
        pthread_mutex_lock(&mutex);
        pthread_cond_wait(&never, &mutex);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void work(void) { usleep(400000); }

int main(int count, char **words) {
    pthread_t thread;
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, idle, words);
    if (count > 1) {
        usleep(100000);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
        for (int i = 0; i < 2000; i++) {
            pthread_create(&thread, NULL, idle, NULL);
            pthread_join(thread, NULL);
        }
    }
    work();
    return 0;
}
