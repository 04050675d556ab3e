/* Built twice, with two names of the same length. */
__attribute__((noipa)) int NAME(int value) { return value + 1; }
int run(int value) { return NAME(value); }
