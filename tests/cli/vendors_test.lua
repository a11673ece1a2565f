-- The table of errors in docs/models.md, and the bounds that the library claims on the vendors' code.
local t = require("harness")

local VENDORS = {
  cuda = {
    symbol = "__nv_%sf",
    column = 2,
    links = function()
      return { "--link", t.need_cuda("nvvm/libdevice/libdevice.10.bc") }
    end,
  },
  amdgpu = { symbol = "__ocml_%s_f32", column = 5, links = t.ocml },
}

local function check(backend, ...)
  local arguments = { "check", "-b", backend, ... }
  local links = VENDORS[backend].links()
  return t.json(table.unpack(table.move(links, 1, #links, #arguments + 1, arguments)))
end

---By function: the error, and the input that has it.
local function rows_of(backend)
  local rows, column = {}, VENDORS[backend].column
  for line in t.read(t.root .. "/docs/models.md"):match("| function | libdevice.-\n\n"):gmatch("\n| `[^\n]+") do
    local cells = {}
    for cell in line:gmatch("|([^|]*)") do
      cells[#cells + 1] = cell
    end
    local at = cells[column + 1]:match("0x%x+")
    rows[cells[1]:match("%w+")] = at
      and { error = tonumber(cells[column]:match("%d+")), at = at, documented = cells[column + 2] }
  end
  return rows
end

---Claims a bound, by default the documented one, at each input alone. Gives the errors, and the report.
local function errors_at(backend, rows, ulp)
  local lines = {
    [[local q = require("foible")
    local function at(name, symbol, bits, ulp)
      local unary = q.fn({ q.f32 }, q.f32)
      local exact, vendors = q.exact(name, unary), q.extern(symbol, unary)
      q.overlay(name, { sig = q.fn({}, q.f32), ulp = ulp,
        host = function() return exact(q.bitcast(q.f32, q.u32(bits))) end,
        device = function() return vendors(q.bitcast(q.f32, q.u32(bits))) end })
    end]],
  }
  for name, row in pairs(rows) do
    lines[#lines + 1] = ("at(%q, %q, %s, %s)"):format(
      name,
      VENDORS[backend].symbol:format(name),
      row.at,
      ulp or row.documented
    )
  end
  t.write("inputs.lua", table.concat(lines, "\n"))
  local found, report = {}, check(backend, "inputs.lua", "--timeout", 1)
  for _, quirk in ipairs(report.quirks) do
    found[quirk.name] = quirk.worst and quirk.worst.ulp
  end
  return found, report
end

for backend in pairs(VENDORS) do
  t.test(backend .. ": each input of the table has the error beside it", function()
    local rows, count = rows_of(backend), 0
    local found, report = errors_at(backend, rows, 1000), select(2, errors_at(backend, rows))
    for name, row in pairs(rows) do
      t.equal(row.error, found[name], name)
      count = count + 1
      if row.error > tonumber(row.documented) then
        t.contains(t.diagnostic(report, "inconsistent", "`" .. name .. "`").detail, "where")
      end
    end
    assert(count > 30, "the table was not read")
  end)
end

t.test("OCML's tgamma loses a subnormal result", function()
  local found, report = errors_at("amdgpu", { tgamma = { at = "0xc20c28f6" } }, 16)
  t.equal({ tgamma = 1500685 }, found)
  t.lacks(t.diagnostic(report, "inconsistent", "`tgamma`").detail, "where")
end)

local function bounded(bounds, device)
  t.write(
    "quirks.lua",
    ([[local q = require("foible")
    q.overlay("f", { sig = q.fn({ q.f32 }, q.f32), device = %s, bounds = %s })]]):format(
      device or 'q.extern("__nv_fabsf")',
      bounds
    )
  )
  return "quirks.lua"
end

t.test("a bound is decided where the vendor's library is linked, and changes no output", function()
  local script = bounded("{ cuda = { host = function(x) return x end, ulp = 0 } }")
  t.diagnostic(check("cuda", script), "inconsistent", "`f`")
  t.equal("unclaimed", t.json("check", script, "-b", "cuda").quirks[1].verdict)
  t.equal("unclaimed", t.json("check", script, "-b", "cuda", table.unpack(t.ocml())).quirks[1].verdict)
  t.exits(0, t.foible("lower", script, "-b", "cuda", "-o", "out.ll", table.unpack(VENDORS.cuda.links())))

  script = bounded("{ cuda = { host = function(x) return x end, ulp = 0, assume = function(x) return x > 0 end } }")
  local quirk = check("cuda", script).quirks[1]
  t.equal({ "proved", "x > 0" }, { quirk.verdict, quirk.assume })
  t.exits(0, t.foible("lower", script, "-b", "cuda", "-o", "out.ll"))
  t.lacks(t.read("out.ll"), "fcmp")
end)

t.test("a bound may be any condition on the result", function()
  local report = check("cuda", bounded("{ cuda = { allows = function(result, x) return result >= x end } }"))
  t.contains(t.diagnostic(report, "inconsistent", "`f`").detail, "nan")
  report = check("cuda", bounded("{ cuda = { allows = function(result, x) return not (result < x) end } }"))
  t.equal("proved", report.quirks[1].verdict)
  local throws = 'function(x) if x == 3 then q.throw("DomainError", "no") end return x end'
  report = check("cuda", bounded("{ cuda = { allows = function() return true end } }", throws))
  t.contains(t.diagnostic(report, "inconsistent", "`f`").detail, "3.0")
end)

t.test("each back end has the verdict of its own bound", function()
  local both = "{ cuda = { allows = function() return true end }, amdgpu = { allows = function() return false end } }"
  local quirks = check("cuda", bounded(both, "function(x) return x end"), "-b", "amdgpu", table.unpack(t.ocml())).quirks
  t.equal({ "proved", "refuted" }, { quirks[1].verdict, quirks[2].verdict })
  t.diagnostic(check("cuda", bounded(both, 'function() q.throw("DomainError", "no") end')), "inconsistent", "`f`")
end)

t.test("a wrong bound is an error that says why", function()
  for bounds, problem in pairs({
    ["1"] = { "type", "`bounds`" },
    ["{ { ulp = 1 } }"] = { "type", "a back end as the key" },
    ["{}, assume = function(x) return x > 1 end"] = { "type", "no `assume`" },
    ["{ metal = { allows = function() return true end } }"] = { "dead", "can never be decided" },
    ["{ cuda = 1 }"] = { "type", "`cuda`" },
    ["{ cuda = { ulp = 1 } }"] = { "type", "either `host` and `ulp`, or `allows`" },
    ["{ cuda = { ulp = 1, allows = function() return true end } }"] = { "type", "either `host` and `ulp`" },
    ['{ cuda = { host = q.exact("log"), ulp = 1, trust = true } }'] = { "unknown-field", "`trust`" },
    ['{ cdua = { host = q.exact("log"), ulp = 1 } }'] = { "unknown-field", "no back end `cdua`" },
    ['{}, ulp = 1, host = q.exact("log")'] = { "type", "no other claim" },
  }) do
    t.diagnostic(t.json("check", bounded(bounds)), problem[1], problem[2])
  end
end)

if t.sanitized then
  return
end

t.test("an error is found where a model leaves too many results open to run them all", function()
  local quirk = check("cuda", "--only", "libm_log", "--timeout", 6).quirks[2]
  t.equal({ "tested", 1 }, { quirk.verdict, quirk.worst.ulp })
end)

for backend, names in pairs({ cuda = { "log" }, amdgpu = t.thorough and { "expm1", "log2" } or {} }) do
  for _, name in ipairs(names) do
    t.test(("%s: the table's bound for %s is proved"):format(backend, name), function()
      local quirk = check(backend, t.root .. "/examples/vendors/errors.lua", "--only", name, "--timeout", 120).quirks[1]
      t.equal({ "proved", rows_of(backend)[name].error }, { quirk.verdict, quirk.worst.ulp })
    end)
  end
  t.test(backend .. ": the library's bounds stand a brief search", function()
    local seconds = t.thorough and 0.3 or 0.1
    local report, claimed = check(backend, "--only", "libm_*", "--only", "fast_*", "--timeout", seconds), 0
    t.equal({}, report.diagnostics)
    for _, quirk in ipairs(report.quirks) do
      claimed = claimed + (quirk.verdict == "unclaimed" and 0 or 1)
    end
    t.equal(backend == "cuda" and 70 or 68, claimed)
  end)
end
