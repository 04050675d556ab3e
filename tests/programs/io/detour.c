/* Calls `write` and `fprintf` 100,000 times each: with the argument 0 as the program finds them,
   with 1 those of the C library itself. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments) {
  void *scopes[] = {RTLD_DEFAULT, dlopen("libc.so.6", RTLD_LAZY)};
  typeof(write) *writes[] = {dlsym(scopes[0], "write"), dlsym(scopes[1], "write")};
  typeof(fprintf) *prints[] = {dlsym(scopes[0], "fprintf"), dlsym(scopes[1], "fprintf")};
  FILE *null = fopen("/dev/null", "w");
  int which = arguments[1][0] - '0';
  for (int i = 0; i < 100000; i++) {
    writes[which](fileno(null), "", 1);
    prints[which](null, "%d", i);
  }
  return writes[0] == writes[1];
}
