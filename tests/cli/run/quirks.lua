local q = require("foible")

local function throws(name, type, reason)
  q.override(name, {
    host = q.always_throws,
    device = function()
      q.throw(type, reason)
    end,
  })
end
throws("negative", "DomainError", "a negative number")
throws("too_large", "OverflowError", "more than 100% of what fits")

q.device_function("wait_for_group", {
  sig = q.fn({}),
  device = function()
    q.barrier()
  end,
})

q.device_function("local_index", {
  sig = q.fn({}, q.u32),
  device = function()
    return q.local_id(0)
  end,
})
