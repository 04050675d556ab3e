/* A user's own preloaded library: it makes every process believe that its user id is 4242. */
#include <unistd.h>

uid_t geteuid(void) { return 4242; }
