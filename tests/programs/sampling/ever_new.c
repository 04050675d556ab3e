/* Hardly any two samples have the same stack. */
#include "spin.h"

KEPT void at_the_bottom(void) {
  for (int turn = 0; turn < 100000; turn++)
    __asm__ volatile("");
}

KEPT void descend(int depth) {
  if (depth == 0) {
    at_the_bottom();
  } else if (rand() % 2) {
    descend(depth - 1);
    __asm__ volatile("nop");
  } else {
    descend(depth - 1);
    __asm__ volatile("nop; nop");
  }
}

int main(void) {
  while (cpu_s() < 3)
    descend(300);
}
