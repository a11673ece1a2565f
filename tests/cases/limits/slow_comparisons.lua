-- flags: --limit seconds=1
-- expect anywhere: error[limit] processor time
local a = ("\0"):rep(1 << 22)
local b = a .. "\0"
while a < b do
end
