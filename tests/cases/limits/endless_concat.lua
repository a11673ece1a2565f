-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
table.concat(setmetatable({}, { __index = rawlen }), "", 1, math.maxinteger)
