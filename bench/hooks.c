/* The least that a compiler's hooks can do: nothing or, with -DCLOCK, read the time-stamp counter. */
#include <x86intrin.h>

#ifdef CLOCK
static __thread volatile unsigned long long ticks __attribute__((tls_model("initial-exec")));
#define HOOK ticks = __rdtsc()
#else
#define HOOK
#endif

void __cyg_profile_func_enter(void *function, void *site) { HOOK; }
void __cyg_profile_func_exit(void *function, void *site) { HOOK; }
