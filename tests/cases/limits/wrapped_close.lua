-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
local function again()
  local _ <close> = setmetatable({}, { __close = again })
  while true do
  end
end
coroutine.wrap(again)()
