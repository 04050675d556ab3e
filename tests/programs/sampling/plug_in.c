/* A library that is loaded, works for a moment, and is unloaded. */
void plugged_in(void) {
  for (int turn = 0; turn < 200000; turn++)
    __asm__ volatile("");
}
