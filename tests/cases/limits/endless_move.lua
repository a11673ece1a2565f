-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
table.move({}, 1, math.maxinteger - 1, 2)
