/* Ordinary code with many shapes of control flow, for comparison with callgrind. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noipa))
enum { N = 48, KEYS = 5000 };

static double a[N][N], b[N][N], c[N][N];
static unsigned keys[KEYS], state = 1;
static jmp_buf escape;

SEPARATE unsigned next_random(void) { return (state = state * 1664525 + 1013904223) >> 8; }

SEPARATE void multiply(void) {
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++) c[i][j] += a[i][k] * b[k][j];
}

SEPARATE long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

SEPARATE int compare(const void *left, const void *right) {
    unsigned x = *(const unsigned *)left, y = *(const unsigned *)right;
    return x < y ? -1 : x > y;
}

SEPARATE unsigned interpret(unsigned value) {
    for (int i = 0; i < KEYS; i++) switch (keys[i] % 7) {
        case 0: value += 3; break;
        case 1: value *= 5; break;
        case 2: value ^= keys[i]; /* fall through */
        case 3: value >>= 1; break;
        case 4: value -= next_random(); break;
        case 5: value = ~value; break;
        default: value /= 3;
        }
    return value;
}

int is_odd(unsigned n);
SEPARATE int is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
SEPARATE int is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

SEPARATE int descend(int depth) {
    if (depth == 0) longjmp(escape, 1);
    return depth < 0 ? 0 : descend(depth - 1) % 5;
}

int main(void) {
    for (int i = 0; i < KEYS; i++) keys[i] = next_random();
    for (int i = 0; i < N * N; i++) a[i / N][i % N] = b[i % N][i / N] = keys[i] % 10;
    multiply();
    unsigned value = interpret(1);
    qsort(keys, KEYS, sizeof *keys, compare);
    if (!setjmp(escape)) descend(100);
    printf("%g %ld %u %u %d\n", c[1][2], fibonacci(20), value, keys[7], is_even(1001));
    return 0;
}
