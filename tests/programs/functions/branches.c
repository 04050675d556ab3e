/* Calls each function of branches.S 10 times from one place. An argument is the length of a chain
 * of tail calls. */
#include <dlfcn.h>
#include <stdlib.h>

void after(void), jumps_on(void), jumps_if(int), falls_through(void), jumps_out(void);
void jumps_to_wrapper(void *), loops(int), switches(int), has_cold(int), split(int);
void rest_of_split(void), calls_clones(void), even(int);

#define TEN_TIMES for (volatile int round = 0; round < 10; round++)

__attribute__((noipa)) void recurses(int depth) {
  if (depth > 1)
    recurses(depth - 1);
  __asm__ volatile("");
}

int main(int count, char **arguments) {
  if (count > 1) {
    even(atoi(arguments[1]));
    after();
    return 0;
  }
  TEN_TIMES jumps_on();
  TEN_TIMES jumps_if(round % 2);
  TEN_TIMES falls_through();
  TEN_TIMES jumps_out();
  TEN_TIMES jumps_to_wrapper(dlopen(NULL, RTLD_NOW));
  TEN_TIMES loops(5);
  TEN_TIMES switches(5);
  TEN_TIMES has_cold(4);
  TEN_TIMES split(round % 2);
  TEN_TIMES rest_of_split();
  TEN_TIMES calls_clones();
  TEN_TIMES even(3);
  TEN_TIMES recurses(3);
  after();
}
