/* With -DLIBRARY, a library with a getline of its own; else its user. */
int getline(long first, long second, long third);

#ifdef LIBRARY
int getline(long first, long second, long third) { return first + second + third; }
#else
int main(void) { return getline(1, 2, 3) != 6; }
#endif
