-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
local function spin()
  while true do
  end
end
local thread = coroutine.create(function()
  local _ <close> = setmetatable({}, { __close = spin })
  spin()
end)
coroutine.resume(thread)
coroutine.close(thread)
