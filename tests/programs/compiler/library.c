/* A library or a plug-in. -DENTRY gives its function another name, and leaves its address. */
#ifndef ENTRY
#define ENTRY entry
#endif

__attribute__((noinline)) static int hidden(int value) { return value + 1; }

int ENTRY(int value) { return hidden(value); }
