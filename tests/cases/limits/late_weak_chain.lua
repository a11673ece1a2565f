-- flags: --limit memory=64M
-- expect anywhere: error[limit] too much memory
local meta = {}
local chain, first = setmetatable({}, meta), {}
local key = first
for _ = 1, 300000 do
  chain[key] = {}
  key = chain[key]
end
meta.__mode = "k"
local s = "x"
while first do
  s = s .. s
end
