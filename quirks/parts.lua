-- The parts of the library that are loaded only when something needs them. All lists are separated by spaces.
--   files      the part's own. Any other file in their folder is loaded only by those that require it
--   types      it is loaded for an instruction on one of these floats, where that may have to be computed in software
--   symbols    or for a module that declares a function whose name fits one of these patterns
--   completes  or when a script requires one of these files, whose tables it adds to
--   late       its functions are replaced only after the throws are cut, in the order of this list
--   calls      functions that it calls by name, and that a module may define
--   yields     it is left out if the module defines one of these, or is for a device that does
return {
  { files = "quirks/soft/instructions.lua", types = "f64 bf16 f80 f128", symbols = "sqrtl fmal sqrtf128 fmaf128" },
  { files = "quirks/soft/bfloat.lua", types = "bf16" },
  { files = "quirks/soft/eight_bits.lua", symbols = "e4m3_* e5m2_*" },
  {
    files = "quirks/maths/special.lua quirks/maths/gamma.lua",
    symbols = "cbrtf erff erfcf expm1f log1pf logbf remainderf fdimf lgammaf tgammaf j*_cbrt* j*_expm1* j*_log1p*",
    completes = "quirks/bindings.lua",
  },
  {
    files = "quirks/maths/turns.lua",
    symbols = [[sinpif cospif tanpif sindf cosdf tandf asindf acosdf atandf j*_sinpi* j*_cospi* j*_sind* j*_cosd*
      j*_tand*]],
  },
  {
    files = "quirks/maths/complex.lua",
    symbols = "cexp* clog* csqrt* csin* ccos* ctan* casin* cacos* catan* cproj* carg* cpow*",
  },
  { files = "quirks/heap/blocks.lua" },
  -- Strings call `new`. C's come before the rest, which on a device with a heap of its own call its `malloc`.
  {
    files = "quirks/heap/strings.lua",
    symbols = "_ZN*St7__cxx1112basic_stringIc* _ZNSaIcE*",
    calls = "_Znwm _ZdlPv",
    late = true,
  },
  {
    files = "quirks/heap/c.lua",
    symbols = "malloc calloc realloc aligned_alloc memalign posix_memalign free",
    late = true,
    yields = "malloc free",
  },
  { files = "quirks/heap/cxx.lua", symbols = "_Znwm* _Znam* _ZdlPv* _ZdaPv*", late = true },
  { files = "quirks/heap/rust.lua", symbols = "*__rust_*alloc*", late = true },
}
