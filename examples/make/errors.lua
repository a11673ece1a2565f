local q = require("foible")

local errors = {}

function errors.overflow()
  q.throw("OverflowError", "the result does not fit")
end

return errors
