-- expect anywhere: error[limit] at most 256 back ends
for i = 1, 20000 do
  require("foible").backend("b" .. i, { extends = "cuda" })
end
