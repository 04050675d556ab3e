/* Multiplies two matrices of the given order with the BLAS that it is linked to. */
#include <stdlib.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    size_t count = (size_t)n * n;
    double *a = malloc(3 * count * sizeof *a), one = 1, zero = 0;
    for (size_t i = 0; i < 2 * count; i++) a[i] = 1;
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a + count, &n, &zero, a + 2 * count, &n);
    return a[2 * count] != n;
}
