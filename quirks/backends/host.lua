-- This machine. A kernel is a function that is called once for each thread, and each thread is a group of its own.
local q = require("foible")

local MATHS = [[
  acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor fma
  fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nearbyint
  cabs nextafter pow remainder remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc
  cacos cacosh carg casin casinh catan catanh ccos ccosh cexp clog cpow cproj csin csinh csqrt ctan ctanh
]]

local RUNTIME = [[
  memcpy memmove memset memcmp bcmp strlen malloc calloc free realloc aligned_alloc posix_memalign
  printf puts putchar putc fputc fputs fwrite fflush fprintf stdout __mul*c3 __div*c3 __*ti3
]]

local provides = {}
for name in RUNTIME:gmatch("%S+") do
  provides[#provides + 1] = name
end
for name in MATHS:gmatch("%S+") do
  for _, suffix in ipairs({ "", "f", "l" }) do
    provides[#provides + 1] = name .. suffix
  end
end

-- The index that the caller gave to an --each kernel, or put in the thread-local `foible_thread`.
local index = q.extern("foible_thread_index", q.fn({}, q.u64))

q.backend("host", {
  triple = "native",
  protocol = "site",
  formats = { "o" },
  provides = provides,
  -- LLVM's code for these rounds some operations twice, flushes in others, and calls what libgcc may lack.
  emulates = { "bf16" },
  printf = "printf",
  driver = "jit",
  local_id = function(_)
    return 0
  end,
  group_id = function(dimension)
    return dimension == 0 and q.u32(index()) or 0
  end,
  group_size = function(_)
    return 1
  end,
  group_count = function(dimension)
    return dimension == 0 and q.u32.max or 1
  end,
  barrier = function() end,
  stop = "return",
})
