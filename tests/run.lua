-- lua5.4 tests/run.lua FILE [PATTERN], from the root of the checkout: runs the tests of FILE whose names match.
package.path = "tests/?.lua;tests/cli/?.lua;" .. package.path
local t = require("harness")
dofile(arg[1])
os.exit(t.run_all(arg[2]))
