/* Built once for each name that PLUGIN is given. A call does FLOPS FLOPs and returns as much. */
#ifndef PLUGIN
#define PLUGIN alpha
#define FLOPS 1
#endif

int PLUGIN(void) {
  __asm__ volatile(".rept %c0; addsd %%xmm0, %%xmm0; .endr" ::"i"(FLOPS) : "xmm0");
  return FLOPS;
}

/* These do one FLOP each. */
__attribute__((constructor)) static void on_load(void) {
  __asm__ volatile("addsd %%xmm0, %%xmm0" ::: "xmm0");
}

__attribute__((destructor)) static void on_unload(void) {
  __asm__ volatile("addsd %%xmm0, %%xmm0" ::: "xmm0");
}
