-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
local function branch(depth)
  if depth > 0 then
    coroutine.wrap(branch)(depth - 1)
    coroutine.wrap(branch)(depth - 1)
  end
end
branch(50)
