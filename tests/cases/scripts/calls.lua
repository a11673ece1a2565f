-- Calls between quirks, and what they do to a claim.
local q = require("foible")
local sig = q.fn({ q.i32 }, q.i32)

local function double(x)
  return x + x
end

local scale = q.overlay("scale", { sig = sig, host = double, device = double }) -- expect: unclaimed
q.overlay("scale", { -- expect: unclaimed
  sig = sig,
  when = { backend = "metal" },
  device = function(x)
    return x * 3
  end,
})

-- A device side reaches the definition that wins on its back end.
q.override("right_on_cuda", { -- expect: proved
  sig = sig,
  when = { backend = "cuda" },
  host = double,
  device = function(x)
    return scale(x)
  end,
})
q.override("wrong_on_metal", { -- expect: refuted
  sig = sig,
  when = { backend = "metal" },
  host = function(x)
    return scale(x)
  end,
  device = function(x)
    return scale(x)
  end,
})

local only_device = q.device_function("only_device", { sig = sig, device = double }) -- expect: unclaimed

q.override("calls_a_device_function", { -- expect: tested
  sig = sig,
  host = double,
  device = function(x)
    return only_device(x)
  end,
})

-- The host side of a device function throws.
q.override("host_calls_one_too", { -- expect: refuted
  sig = sig,
  host = function(x)
    return only_device(x)
  end,
  device = function(x)
    return only_device(x)
  end,
})

q.override("asks_for_its_thread", { -- expect: error[unverifiable]
  sig = sig,
  host = double,
  device = function(x)
    return x + q.i32(q.local_id(0))
  end,
})

local fail = q.override("fail", { -- expect: proved
  host = q.always_throws,
  device = function()
    q.throw("Late", "declared below")
  end,
})
q.exception("Late", { like = "DomainError" })

q.override("throws_through_a_quirk", { -- expect: proved
  sig = sig,
  host = function(x)
    return 100 // x * 0
  end,
  device = function(x)
    return x ~= 0 and 0 or fail(x)
  end,
})

q.override("logs_and_throws", { -- expect: proved
  sig = q.fn({ q.ptr(q.u32) }, q.never),
  host = q.always_throws,
  device = function(log)
    log[0] = q.local_id(0)
    fail()
  end,
})

local lane = q.device_function("lane", { -- expect: unclaimed
  sig = q.fn({}, q.i32),
  device = { cuda = q.intrinsic("llvm.nvvm.read.ptx.sreg.laneid") },
})
q.overlay("skipped_elsewhere", { -- expect: note[unsupported] is skipped on amdgpu
  sig = sig,
  device = function(x)
    return x + lane()
  end,
})
q.overlay("asked_for_elsewhere", {
  sig = sig,
  when = { backend = "amdgpu" },
  device = function(x)
    return x + lane() -- expect: error[unsupported] needs `lane`, which amdgpu lacks
  end,
})
