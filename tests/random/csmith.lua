-- Makes a program with Csmith, and wraps it as a kernel of one thread that stores the program's checksum.
local t = require("harness")

local csmith = {}
local BEFORE = "#include <stdio.h>\n#define printf(...) 0\n#define main program\n"
local AFTER = "void k(long i, unsigned *out) { program(); out[i] = crc32_context; }\n"

function csmith.program(options)
  -- Csmith takes the addresses of a packed struct's members, and reads through them as though they were aligned.
  local command = ("%s --no-argc --no-packed-struct %s"):format(t.quote(t.need("csmith")), options)
  return {
    file = "csmith.c",
    source = BEFORE .. t.exits(0, t.sh(command)).out .. AFTER,
    needs_variables = true,
    threads = 1,
    group_size = 1,
    arrays = { "i32[]=0" },
  }
end

function csmith.random()
  local options = "--seed %d --max-funcs %d --max-block-depth %d"
  return csmith.program(options:format(math.random(1 << 30), math.random(4), math.random(2, 4)))
end

return csmith
