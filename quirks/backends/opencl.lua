-- Any OpenCL device that takes SPIR-V.
local q = require("foible")
require("quirks.backends.spirv")

q.backend("opencl", { extends = "spirv" })
