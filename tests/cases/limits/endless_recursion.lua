-- expect anywhere: error[limit] nest too deeply
local function deeper()
  return 1 + deeper()
end
deeper()
