// Loops whose nests, trips and lines the source tells. Nothing here may be unrolled.
#include <stdio.h>

#define KERNEL __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
typedef float Four __attribute__((vector_size(16)));

volatile int three = 3, five = 5, forty = 40;
volatile double sink;
double matrix[40][40];
Four quads[40];

INLINED double square(double x) {
    return x * x;
}

INLINED double total(const double *row, int n) {
    double sum = 0;
    for (int k = 0; k < n; k++) // total begins
        sum += row[k];          // total ends
    return sum;
}

KERNEL void cube(int planes, int rows, int columns) {
    for (int i = 0; i < planes; i++) {          // planes begin
        for (int j = 0; j < rows; j++) {        // rows begin
            for (int k = 0; k < columns; k++) { // columns begin
                matrix[j][k] += square(sink);   // columns end
            }
            sink = matrix[i][j]; // rows end
        }
        sink = i; // planes end
    }
}

KERNEL void inlining(int rows, int columns) {
    for (int j = 0; j < rows; j++)        // inlining begins
        sink = total(matrix[j], columns); // inlining ends
}

KERNEL void mixed(int n) {
    int k = 0;
    do {
        sink = sink + 1; // mixed begins
        quads[k] += quads[k + 1];
    } while (++k < n); // mixed ends
}

#define CASES(step)                                                                                \
    case 0: sink = sink + step; break;                                                             \
    case 1: sink = sink * step; break;                                                             \
    case 2: sink = step - sink; break;                                                             \
    case 3: sink = sink / step; break;                                                             \
    case 4: matrix[step][0] = sink + 7; break;                                                     \
    case 5: matrix[step][1] = sink * 9; break;

KERNEL void switching(int first, int second) {
    for (int k = 0; k < first; k++) // first switch
        switch (k % 8) { CASES(3) }
    for (int k = 0; k < second; k++) // second switch
        switch (k % 8) { CASES(5) }
}

int main(void) {
    cube(three, five, forty);
    inlining(five, forty);
    mixed(five);
    switching(forty, forty);
    printf("%g\n", sink);
}
