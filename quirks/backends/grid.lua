-- What the back ends that launch kernels over a grid have in common.
local q = require("foible")

q.backend("grid", {
  abstract = true,
  protocol = "site",
  emulates = { "f80", "f128" },
  rejects = {
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "frem",
    "inline assembly",
    "computed gotos",
    "variadic functions",
    "thread-local variables",
    -- Each target provides its own of these.
    "llvm.x86.*",
    "llvm.aarch64.*",
    "llvm.nvvm.*",
    "llvm.amdgcn.*",
    "llvm.spv.*",
    -- These need a host's stack or its floating-point environment.
    "llvm.eh.*",
    "llvm.returnaddress*",
    "llvm.frameaddress*",
    "llvm.experimental.constrained.*",
  },
})

local grid = {}

---Makes a hook from the three intrinsics PREFIX.x, PREFIX.y and PREFIX.z.
---@param prefix string
---@return function
function grid.by_dimension(prefix)
  local sig = q.fn({}, q.u32)
  local x, y, z = q.intrinsic(prefix .. ".x", sig), q.intrinsic(prefix .. ".y", sig), q.intrinsic(prefix .. ".z", sig)
  return function(dimension)
    return dimension == 0 and x() or (dimension == 1 and y() or z())
  end
end

---The patterns of LLVM's maths intrinsics with these names, at any type.
---@param names string separated by spaces
---@return string[]
function grid.intrinsics(names)
  local patterns = {}
  for name in names:gmatch("%S+") do
    patterns[#patterns + 1] = "llvm." .. name .. ".*"
  end
  return patterns
end

return grid
