/* So many regions, markers and turns at a lock that each file of an export has several chunks. */
#include <stdio.h>
#include <vt_user.h>

int main(void) {
  char name[256];
  for (int i = 0; i < 3000; i++) {
    snprintf(name, sizeof name, "region %0200d", i);
    VT_USER_START(name);
    VT_COMMENT(name);
    VT_USER_END(name);
  }
  int turns = 0;
#pragma omp parallel num_threads(2)
  for (int i = 0; i < 6000; i++) {
#pragma omp critical
    turns++;
  }
  return turns != 12000;
}
