// Structs of the wide floats are passed, returned and narrowed.
// run: --each k --threads 2 --arg i64[]=3,1000
// expect: 11,2000
struct Pair {
  char tag;
  long double wide;
};
static __attribute__((noinline)) _Complex long double twice(struct Pair pair) {
  return __builtin_complex(2 * pair.wide, (long double)pair.tag);
}
void k(long i, long *p) {
  volatile char tag = i ? 1 : 5;
  const _Complex long double z = twice((struct Pair){tag, p[i]});
  p[i] = (float)(__bf16)(__real__ z + __imag__ z);
}
