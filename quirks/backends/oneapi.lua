-- Intel's GPUs, many of which have no double precision.
local q = require("foible")
require("quirks.backends.spirv")

q.backend("oneapi", { extends = "spirv", lacks = { "i128", "f64" }, platform = "Intel*" })
