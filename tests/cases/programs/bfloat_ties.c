// Each lies just above a tie of bfloat16, by less than an f32 can hold. Rounding twice would give the number below.
// run: --each k --threads 1 --arg i64[]=16842753,4311744513,3
// expect: 16908288,4328521728,262
void k(long i, long *p) {
  volatile __bf16 tiny = 0x1p-40, factor = 87;
  volatile __bf16 results[] = {(int)p[0], (unsigned long)p[1], __builtin_elementwise_fma((__bf16)p[2], factor, tiny)};
  for (int n = 0; n < 3; n++)
    p[n] = results[n];
}
