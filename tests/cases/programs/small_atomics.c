// Neighbouring bytes, halves and floats of several widths are updated at once, and none may disturb another.
// run: --each k --threads 64 --group-size 8 --arg u8[16]
// expect: 32,224,63,1,0,125,192,255,0,80,0,66,0,0,124,66
struct Cells {
  unsigned char bytes[4];
  short shorts[2];
  _Float16 half;
  __bf16 brain;
  float most;
};
void k(long i, struct Cells *c) {
  __atomic_fetch_add(&c->bytes[i & 1], i & 1 ? 7 : 1, __ATOMIC_RELAXED);
  __atomic_fetch_max(&c->bytes[2], i, __ATOMIC_RELAXED);
  __atomic_compare_exchange_n(&c->bytes[3], &(unsigned char){0}, 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  __atomic_fetch_add(&c->shorts[0], 500, __ATOMIC_RELAXED);
  __atomic_fetch_sub(&c->shorts[1], 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&c->half, (_Float16)0.5, __ATOMIC_RELAXED);
  __atomic_fetch_add(&c->brain, (__bf16)0.5, __ATOMIC_RELAXED);
  __atomic_fetch_max(&c->most, (float)i, __ATOMIC_RELAXED);
}
