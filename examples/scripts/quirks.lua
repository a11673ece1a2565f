local q = require("foible")

-- Loops are generics: this is a definition at each width.
for _, T in ipairs({ q.i32, q.i64 }) do
  q.override("checked_add", {
    sig = q.fn({ T, T }, T),
    host = function(a, b)
      local sum = q.i128(a) + q.i128(b)
      if sum < T.min or sum > T.max then
        q.throw("OverflowError", "the sum does not fit")
      end
      return T(sum)
    end,
    device = function(a, b) -- no i128, which some devices lack
      local sum = a + b
      if (a ~ sum) & (b ~ sum) < 0 then
        q.throw("OverflowError", "the sum does not fit")
      end
      return sum
    end,
  })
end
