local q = require("foible")

for _, T in ipairs(require("widths")) do
  q.override("average", {
    sig = q.fn({ T, T }, T),
    symbol = "average_" .. T.name,
    host = function(a, b)
      return T((q.u128(a) + q.u128(b)) >> 1)
    end,
    device = function(a, b) -- no wider type
      return (a & b) + ((a ~ b) >> 1)
    end,
  })
end
