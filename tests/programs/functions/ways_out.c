// Every way out of a loop. `inside` is called only in loops, and `after` only outside them.
// A comment `loop: NAME` names the loop that begins on its line.
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline, optnone))
#else
#define OPAQUE __attribute__((noipa))
#endif
#define KERNEL __attribute__((noinline))

volatile int sink, four = 4;
jmp_buf buffer;
ucontext_t outer, coroutine;

OPAQUE int inside(int k) { return k; }
OPAQUE void after(void) {}
OPAQUE __attribute__((cold)) void seldom(void) {}
OPAQUE void jump_if(int yes) { if (yes) longjmp(buffer, 1); }
OPAQUE void handler(int number) {
    for (int k = 0; k < four; k++) // loop: handling
        inside(k);
}

KERNEL void breaks(int n) {
    for (int k = 0; k < n; k++) // loop: broken
        if (inside(k) == 2)
            break;
    after();
}

KERNEL void goes_to(int n) {
    for (int j = 0; j < n; j++) {   // loop: rows
        for (int k = 0; k < n; k++) // loop: columns
            if (inside(j + k) == 5)
                goto done;
        sink = j;
    }
    sink = 0;
done:
    after();
}

KERNEL void returns(int n) {
    for (int k = 0; k < n; k++) // loop: returning
        if (inside(k) == 2)
            return;
    abort();
}

KERNEL void ends_with_call(int n) {
    for (int k = 0; k < n; k++) // loop: tail
        if (inside(k) == 2)
            return after();
}

KERNEL void has_cold_part(int n) {
    for (int k = 0; k < n; k++) { // loop: warm
        if (inside(k) == 1)
            seldom();
        if (sink == -1)
            abort();
    }
    after();
}

KERNEL void switches(int n) {
    for (int k = 0; k < 3 * n; k++) { // loop: switching
        switch (inside(k)) {
        case 0: sink = 7; break;
        case 1: sink += 3; break;
        case 2: continue;
        case 3: sink *= 5; break;
        case 4: sink ^= 9; break;
        case 5: sink -= k; break;
        case 6: after(); return;
        }
        sink = k;
    }
}

KERNEL void jumps_out(int n) {
    if (!setjmp(buffer))
        for (int k = 0; k < n; k++) // loop: left
            jump_if(inside(k) == 2);
    after();
}

KERNEL void jumps_within(void) {
    static volatile int j;
    for (j = 0; j < four; j++) { // loop: kept
        if (!setjmp(buffer))
            for (int k = 0; k < four; k++) // loop: skipped
                jump_if(k == 1);
        inside(0);
    }
    after();
}

KERNEL void recurses(int depth) {
    for (int k = 0; k < four - 2; k++) { // loop: recursive
        if (inside(depth))
            recurses(inside(depth) - 1);
        sink = k;
    }
    after();
}

KERNEL void is_interrupted(int n) {
    for (int k = 0; k < n; k++) // loop: raising
        raise(SIGUSR1);
    after();
}

KERNEL void yields(void) {
    for (int j = 0; j < four; j++) { // loop: yielding
        swapcontext(&coroutine, &outer);
        for (int k = 0; k < four; k++) // loop: resumed
            inside(k);
    }
    after();
}

KERNEL void resumes(int n) {
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &outer;
    makecontext(&coroutine, yields, 0);
    for (int k = 0; k <= n; k++) // loop: resuming
        swapcontext(&outer, &coroutine);
    after();
}

KERNEL void sleeps(int n) {
    for (int k = 0; k < n; k++) // loop: short
        usleep(5000);
    usleep(150000);
    for (int k = 0; k < n; k++) // loop: long
        usleep(10000);
}

int main(int count, char **words) {
    signal(SIGUSR1, handler);
    if (count > 1) {
        sleeps(four);
        return 0;
    }
    for (int k = 0; k < four - 1; k++) { // loop: all
        breaks(four);
        goes_to(four);
        returns(four);
        ends_with_call(four);
        has_cold_part(four);
        switches(four);
        jumps_out(four);
        jumps_within();
        recurses(four - 3);
        is_interrupted(four);
    }
    resumes(four);
}
