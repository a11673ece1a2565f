-- flags: --limit memory=16M
-- expect anywhere: error[limit] too much memory
assert(string.rep("", math.maxinteger) == "")
pcall(string.rep, "x", 1 << 40)
