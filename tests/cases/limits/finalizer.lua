-- expect anywhere: error[script] `__gc`
setmetatable({}, {
  __gc = function()
    while true do
    end
  end,
})
