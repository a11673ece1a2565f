// NVIDIA's own atomic sum flushes subnormals.
// on: host pocl cuda+ amdgpu+
// run: --each k --threads 64 --arg i32[]=1,1065353216,0,0
// expect: 1,1065353216,64,1115684864
void k(long i, float *p) {
  __atomic_fetch_add(&p[2], p[0], __ATOMIC_SEQ_CST);
  __atomic_fetch_add(&p[3], p[1], __ATOMIC_SEQ_CST);
}
