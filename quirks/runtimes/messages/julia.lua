-- What Julia's compiled code calls to make an exception and its message.
local known = require("quirks.runtimes.messages.known")

---The patterns for functions of Base: as they are called directly, and as the method or the type that a dispatcher is
---given.
---@param names string
---@return string
local function of_base(names)
  return (
    names:gsub("%S+", "j_%0 j1_%0 j3_%0 julia_%0 japi1_%0 japi3_%0 -*Base.%0#* -Core.%0#* +Core.%0#* +*Base.%0#*")
  )
end

known(
  "jl_allocate",
  [[
  julia.gc_alloc_obj julia.gc_alloc_bytes ijl_gc_small_alloc ijl_gc_big_alloc ijl_gc_pool_alloc* ijl_gc_alloc_typed
  ijl_box_* jl_f_tuple ijl_new_structv
]],
  { gives = "new" }
)
known("jl_collector", "ijl_gc_queue_root jl_nothing jl_true jl_false jl_emptytuple jl_small_typeof jl_world_counter")
known("jl_call", "ijl_apply_generic", { calls = 1 })
known("jl_invoke", "ijl_invoke", { calls = 4 })

known(
  "jl_exception",
  of_base([[
  ArgumentError AssertionError BoundsError DimensionMismatch DivideError DomainError ErrorException InexactError
  KeyError OverflowError StringIndexError TypeError
]]),
  { gives = "new", defined = true }
)
known(
  "jl_text",
  of_base("print_to_string string #string* _string LazyString repr #repr* sprint #sprint* _assert_tostring"),
  { gives = "new", defined = true }
)
known("jl_print", of_base("print println"), { role = "print" })
