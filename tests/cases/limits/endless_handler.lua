-- flags: --limit instructions=1M
-- expect anywhere: error[limit] too many instructions
local function spin()
  while true do
  end
end
xpcall(spin, spin)
