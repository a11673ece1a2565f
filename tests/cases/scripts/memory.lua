-- flags: -b host
-- Pointers and structs.
local q = require("foible")
local Inner = q.struct({ { flag = q.bool }, { wide = q.i64 } })
local Outer = q.struct({ { "tag", q.u8 }, { "inner", Inner }, { "bytes", q.array(q.u8, 3) } })
local Pair = q.struct({ { "a", q.i16 }, { "b", q.i16 } })

q.override("layout_is_that_of_c", { -- expect: proved
  sig = q.fn({ q.ptr(Outer), q.i64 }),
  host = function(p, x)
    p.inner.wide, p.bytes[2], p[1].inner.flag = x, 7, true
  end,
  device = function(p, x)
    local bytes = q.bitcast(q.ptr(q.u8), p)
    q.bitcast(q.ptr(q.i64), p)[2] = x
    bytes[26] = 7
    q.address(bytes[Outer.size])[8] = 1
  end,
})

q.override("structs_are_values", { -- expect: proved
  sig = q.fn({ Pair }, q.i16),
  host = function(pair)
    local copy = pair
    copy.a, copy.b = copy.b, copy.a
    return copy.a - pair.a
  end,
  device = function(pair)
    return Pair({ b = 0, a = pair.b - pair.a }).a
  end,
})

q.override("swap", { -- expect: proved
  sig = q.fn({ q.ptr(q.i32), q.ptr(q.i32) }),
  host = function(a, b)
    a[0], b[0] = b[0], a[0]
  end,
  device = function(a, b)
    local old_a, old_b = a[0], b[0]
    b[0] = old_a
    a[0] = old_b
  end,
})

-- It clears the word when both pointers are the same.
q.override("swap_by_xor", { -- expect: refuted
  sig = q.fn({ q.ptr(q.i32), q.ptr(q.i32) }),
  host = function(a, b)
    a[0], b[0] = b[0], a[0]
  end,
  device = function(a, b)
    a[0] = a[0] ~ b[0]
    b[0] = a[0] ~ b[0]
    a[0] = a[0] ~ b[0]
  end,
})

q.override("address_before_assignment", { -- expect: proved
  sig = q.fn({ q.ptr(q.u8), q.u8 }, q.u8),
  host = function(p, i)
    i, p[i] = i + 1, 9
    return i
  end,
  device = function(p, i)
    p[i] = 9
    return i + 1
  end,
})

local function take(p)
  p[0] = p[0] + 1
  return p[0]
end

q.override("fields_in_written_order", { -- expect: proved
  sig = q.fn({ q.ptr(q.i16) }, q.i16),
  host = function(p)
    return Pair({ b = take(p), a = take(p) }).a
  end,
  device = function(p)
    take(p)
    return take(p)
  end,
})

q.override("lost_store", { -- expect: refuted
  sig = q.fn({ q.ptr(q.u8), q.u8 }),
  host = function(p, x)
    p[1] = x
  end,
  device = function(p, x)
    if x ~= 201 then
      p[1] = x
    end
  end,
})
