/* Short threads come and go, and leave no mappings behind. */
#include "check.h"

static void *body(void *unused) {
  tick();
  return NULL;
}

static int mappings_after(int rounds) {
  for (int i = 0; i < rounds; i++) {
    pthread_t first = start(body, 0), second = start(body, 0);
    join(first);
    join(second);
  }
  FILE *maps = fopen("/proc/self/maps", "r");
  int lines = 0;
  for (int c; (c = getc(maps)) != EOF;)
    lines += c == '\n';
  fclose(maps);
  return lines;
}

int main(void) {
  int before = mappings_after(50);
  CHECK(mappings_after(500) < before + 100);
  return ok();
}
