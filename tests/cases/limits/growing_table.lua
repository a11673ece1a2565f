-- flags: --limit memory=16M
-- expect anywhere: error[limit] too much memory
local all = {}
while true do
  pcall(function()
    all[#all + 1] = { {}, {}, {}, {} }
  end)
end
