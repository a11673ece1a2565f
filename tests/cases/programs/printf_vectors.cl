// compile: -g0 --target=spirv64 -cl-std=CL2.0
// on: pocl intel opencl+
// run: --kernel k --threads 1 --arg i32[]=7
// expect: prints 7,-8 f9,01,02  3.5, 0.2,-1.0, 2.0 7000000000,1 end 7
kernel void k(global int *p) {
  printf("%v2hld %02v3hhx %4.1v4hlf %v2ld end %d\n", (int2)(*p, -8), (char3)(-*p, 1, 2),
         (float4)(*p / 2.0f, 0.2f, -1, 2), (long2)(*p * 1000000000L, 1), *p);
}
