-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
local liar = setmetatable({}, {
  __len = function()
    return math.maxinteger - 1
  end,
})
table.insert(liar, 1, true)
