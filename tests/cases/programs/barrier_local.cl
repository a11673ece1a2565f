// OpenCL's own barrier and local memory, after a trap.
// compile: -g0 --target=spirv64 -cl-std=CL2.0
// on: pocl intel opencl+
// run: --kernel k --threads 8 --group-size 4 --arg i32[]=1,2,3,4,5,6,7,8
// expect: 2,3,4,1,6,7,8,5
// run: --kernel k --threads 8 --group-size 4 --arg i32[]=1,2,3,4,5,-6,7,8
// expect: 2,3,4,1,-6,-6,8,5 throws 5
kernel void k(global int *p) {
  local int tile[4];
  const size_t own = get_local_id(0);
  tile[own] = p[get_global_id(0)];
  if (tile[own] < 0)
    __builtin_trap();
  barrier(CLK_LOCAL_MEM_FENCE);
  p[get_global_id(0)] = tile[(own + 1) % 4];
}
