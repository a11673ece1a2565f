// compile: -g0 --target=spirv64 -cl-std=CL2.0
// on: pocl intel opencl+
// run: --kernel k --threads 2 --arg i32[]=7,9
// expect: prints item has 9
kernel void k(global int *p) { printf("%s has %d\n", "item", p[get_global_id(0)]); }
