-- What OpenCL.jl and oneAPI.jl do: print a line that starts with "ERROR: ". The word only picks the thread that prints.
local q = require("foible")

q.protocol("print", {
  layout = q.u32,
  prints = "ERROR: {type}: {reason} (thread {thread}).",
  report = function(taken, _, _, _, _)
    return q.atomic_exchange(taken, 1, "relaxed") == 0
  end,
})
