-- The protocols, `throws`, `diff` and the generated header.
local common = require("cli.run.common")
local t = require("harness")

local run, on = common.run, common.on
local PROTOCOLS = { "site", "record", "packed", "mailbox", "print" }

local function apply_twice(...)
  t.exits(0, t.foible("apply", common.kernels(), common.quirks, "--each", "twice", "-o", "twice.o", ...))
end

t.test("each compatible protocol has its published layout", function()
  t.write(
    "placed.lua",
    [[
    local q = require("foible")
    q.backend("placed", { extends = "host",
      local_id = function(d) return d + 1 end, group_size = function(_) return 10 end,
      group_id = function(d) return d * 100 + 40 end, group_count = function(_) return 1000 end })
  ]]
  )
  local place = "status 1 thread 2 3 4 group 41 141 241 "
  for protocol, expected in pairs({
    record = place .. "lock 2: DomainError: a negative number",
    mailbox = place .. "lock 1: DomainError: a negative number; frames 0",
    packed = "group 41 141 241 reserved 0 code 3",
    print = "ERROR: DomainError: a negative number (thread 240314020401).",
  }) do
    apply_twice("placed.lua", "-b", "placed", "--protocol", protocol)
    t.exits(0, t.sh({ t.need("clang-22"), common.folder .. "published.c", "twice.o", "-o", "published" }))
    t.equal("before 0\n" .. expected .. "\n", t.exits(0, t.sh({ "./published", protocol })).out)
    local size = t.decode(t.read("twice.o.manifest.json")).layout.size
    t.equal(({ record = 48, mailbox = 292 + 16 * 260, packed = 8, print = 4 })[protocol], size, protocol)
  end
end)

t.test("every protocol compiles for every back end that can have it", function()
  for backend, output in pairs({ cuda = "k.ptx", amdgpu = "k.hsaco", metal = "k.bc", oneapi = "k.spv" }) do
    for _, protocol in ipairs(PROTOCOLS) do
      local line = "apply %s QUIRKS --each twice -b %s --protocol %s -o %s"
      local report, result = common.json(line:format(common.kernels(), backend, protocol, output))
      if protocol == "print" and (backend == "amdgpu" or backend == "metal") then
        t.diagnostic(report, "unsupported", "has no `printf`")
      else
        t.exits(0, result)
        t.exits(
          0,
          t.sh(
            ({ cuda = { t.need("ptxas"), "-arch=sm_90", output }, oneapi = { t.need("spirv-val"), output } })[backend]
              or "true"
          )
        )
      end
    end
  end
end)

local native = { site = "host", record = "cuda", packed = "amdgpu", mailbox = "metal", print = "oneapi" }
for _, protocol in ipairs(PROTOCOLS) do
  for _, backend in ipairs(t.sanitized and { native[protocol] } or { "pocl", native[protocol] }) do
    local flags = " --protocol " .. protocol

    t.test(("a million threads give one whole report: %s on %s"):format(protocol, backend), function()
      local launch = on(backend) .. flags .. " --each throw_from --threads 1000000 "
      local one = run(1, launch .. "--arg i64=777777 --arg i64=777777").exception
      t.equal({ "DomainError", { 777777 // 250, 0, 0 } }, { one.type, one.group })
      t.equal(protocol == "packed" and t.null or 777777, one.thread)
      local all = run(1, launch .. "--arg i64=0 --arg i64=1000000 --repeat 3")
      t.equal(3, #all.launches)
      for _, each in ipairs(all.launches) do
        local thrown = each.exception
        if protocol == "packed" then
          t.equal(thrown.code == 3 and "DomainError" or "OverflowError", thrown.type)
        else
          local expected =
            { { "OverflowError", "more than 100% of what fits" }, { "DomainError", "a negative number" } }
          t.equal(expected[thrown.thread % 2 + 1], { thrown.type, thrown.reason })
        end
      end
      t.equal(protocol == "print" and 3 or 0, select(2, all.printed:gsub("ERROR", "")), "printed lines")
    end)

    t.test(("a later launch starts clean: %s on %s"):format(protocol, backend), function()
      local launches = run(1, on(backend) .. flags .. " --each throw_once --threads 4 --arg i32[1] --repeat 3").launches
      t.equal({ "DomainError", t.null }, { launches[1].exception.type, launches[2].exception })
      t.equal(launches[1].exception, launches[3].exception)
    end)
  end

  t.test("a position in three dimensions comes back under " .. protocol, function()
    local flags = " --kernel throw_at --threads 4,6,4 --group-size 2,3,2 --arg u64=93 --protocol " .. protocol
    local thrown = run(1, on(native[protocol]) .. flags).exception
    t.equal({ 0, 1, 1 }, thrown.group)
    t.equal(protocol == "packed" and { t.null, t.null } or { 93, { 1, 2, 1 } }, { thrown.thread, thrown["local"] })
  end)
end

local function script(name, body)
  return t.write(name, [[
local q = require("foible")
local function throws(name, type, reason)
  q.override(name, { host = q.always_throws, device = function() q.throw(type, reason) end })
end
]] .. body)
end

local function run_twice(flags)
  return (
    common.json("run " .. common.kernels() .. " --each twice --threads 2 --arg i32[]=1,-1 --arg i32[2] " .. flags)
  )
end

t.test("a code comes from the type, never from the reason", function()
  script(
    "s.lua",
    [[
    q.exception("Narrow", { like = "InexactError" })
    q.exception("Strange")
    throws("a", "DomainError", "BoundsError: misleading")
    throws("b", "Narrow", "")
    throws("negative", "Strange", "OverflowError")
  ]]
  )
  local report, result = common.json("throws s.lua -b amdgpu --protocol packed")
  t.exits(0, result)
  t.equal({ 3, 5, 1 }, { report.sites[1].code, report.sites[2].code, report.sites[3].code })
  t.equal({ { "type", "group" }, { "group" } }, { report.sites[1].keeps, report.sites[3].keeps })
  t.equal(1, #report.diagnostics)
  t.equal("warning", t.diagnostic(report, "unknown-exception", "no code for `Strange`").severity)
  t.exits(1, t.foible("lower", "s.lua", "-b", "amdgpu", "--protocol", "packed", "-o", "s.ll", "-Werror"))
  local thrown = run_twice("s.lua -b host --protocol packed").exception
  t.equal({ "Unknown", 1, t.null }, { thrown.type, thrown.code, thrown.reason })
end)

t.test("a reason is cut to fit between characters, with a warning", function()
  script("s.lua", 'throws("negative", "DomainError", ("é"):rep(100)) throws("fits", "DomainError", ("x"):rep(191))')
  local report = common.json("throws s.lua -b metal --protocol mailbox")
  t.equal(1, #report.diagnostics)
  t.equal("warning", t.diagnostic(report, "limit", "cuts this reason from 200 bytes to 190").severity)
  t.equal({ "type", "thread", "group" }, report.sites[1].keeps)
  local thrown = run_twice("s.lua -b metal --simulate --protocol mailbox").exception
  t.equal({ ("é"):rep(95), 12 }, { thrown.reason, thrown.line })
  t.equal(("é"):rep(100), run_twice("s.lua -b host --protocol record").exception.reason)
end)

t.test("throws numbers the sites as lower does, on every back end", function()
  local report = common.json("throws QUIRKS")
  t.equal(14, #report.sites)
  t.equal({ "type", "reason", "thread", "group", "place" }, report.sites[1].keeps)
  -- Those of quirks that need libdevice come last, since `lower` has them only when they are named.
  local lowered, listed = common.json("lower -b cuda -o k.ll").sites, common.json("throws -b cuda").sites
  t.equal(lowered, table.move(listed, 1, #lowered, 1, {}))
  t.equal("jl_sin", listed[#lowered + 1].quirk)
  local named = " -b cuda --only jl_sin --only jl_divgcd"
  t.equal(common.json("lower -o k.ll" .. named).sites, common.json("throws" .. named).sites)
  t.equal({}, common.json("throws " .. script("none.lua", "")).sites)
  t.contains(
    t.foible("throws", common.quirks, "-b", "amdgpu", "--protocol", "packed").out,
    'amdgpu: protocol `packed` keeps type, group\n    1  negative: DomainError "a negative number", code 3'
  )
  for _, command in ipairs({ "throws", "check", "matrix" }) do
    t.diagnostic(common.json(command .. " --protocol packd"), "usage", "there is no protocol `packd`")
  end
end)

local OWN = [[
  throws("negative", "DomainError", "a negative number")
  q.protocol("own", {
    layout = q.struct({ { "head", q.u32 }, { "inner", q.struct({ { "why", q.array(q.u8, 11) }, { "who", q.u16 } }) } }),
    codes = { DomainError = %d },
    read = { thrown = { field = "head", bits = 1 }, code = { field = "head", shift = 4, bits = 6 },
             reason = "inner.why", thread = { field = "inner.who", from = 1 } },
    report = function(box, _, code, _, reason)
      if q.atomic_cas(q.address(box.head), 0, code << 4 | 1) == 0 then
        box.inner.who = q.u16(q.thread_index()) + 1
        for i = 0, 10 do box.inner.why[i] = reason[i] end
      end
    end,
  })
]]

-- What header.c prints, with the header that `apply`'s manifest gives.
local function decode_by_header(compiler, printed)
  t.exits(
    0,
    t.foible("export", "--to", "c-header", "--manifest", "twice.o.manifest.json", "--prefix", "my", "-o", "decode.h")
  )
  local line = "%s -Wall -Wextra -Wconversion -pedantic -Werror -I. %s -x none twice.o -o decode && ./decode %s"
  return t.exits(0, t.sh(line:format(compiler, t.quote(common.folder .. "header.c"), t.quote(printed or "")))).out
end

t.test("a script's own protocol needs no C", function()
  script("own.lua", OWN:format(33))
  for _, backend in ipairs({ "host", "cuda", "pocl" }) do
    local thrown = run_twice("own.lua --protocol own " .. on(backend)).exception
    t.equal({ "DomainError", "a negative", 33, 1 }, { thrown.type, thrown.reason, thrown.code, thrown.thread })
  end
  t.equal({ "type", "thread", "group" }, common.json("throws own.lua -b host --protocol own").sites[1].keeps)
  local changes = common.json("diff own.lua " .. script("new.lua", OWN:format(34)) .. " -b host --protocol own").changes
  t.equal({ 1, 33, 34 }, { #changes, changes[1].old.code, changes[1].new.code })
  t.exits(
    0,
    t.foible("apply", "kernels.ll", "own.lua", "--each", "twice", "-b", "host", "--protocol", "own", "-o", "twice.o")
  )
  t.equal("DomainError|a negative|2|-:0\n", decode_by_header("clang-22 -std=c99"))
  t.diagnostic(
    common.json("check " .. script("wide.lua", OWN:format(64))),
    "type",
    "the code 64 does not fit in 6 bits"
  )
end)

t.test("fields that are named for parts need no `read`", function()
  script(
    "s.lua",
    [[
    throws("negative", "DomainError", "no")
    q.protocol("plain", { layout = q.struct({ { "site", q.u32 }, { "thread", q.u64 } }),
      report = function(box, site, _, _, _)
        if q.atomic_cas(q.address(box.site), 0, site) == 0 then box.thread = q.thread_index() end
      end })
    q.protocol("loud", { prints = "{site} {file}:{line} 100%", report = function(_, _, _, _, _) return true end })
  ]]
  )
  local thrown = run_twice("s.lua -b host --protocol plain").exception
  t.equal({ "DomainError", "no", 1 }, { thrown.type, thrown.reason, thrown.thread })
  local report = run_twice("s.lua -b host --protocol loud")
  t.contains(report.printed, "kernels.c:12 100%\n")
  t.equal({ "no", t.null }, { report.exception.reason, report.exception.thread })
end)

t.test("a wrong `read` or `prints` is an error", function()
  for fields, expected in pairs({
    ['read = { site = "b" }'] = { "unknown-field", "the layout has no `b`" },
    ['read = { site = "a[2]" }'] = { "unknown-field", "the layout has no `a[2]`" },
    ['read = { sight = "a[0]" }'] = { "unknown-field", "there is no field `sight`" },
    ['read = { site = "a" }'] = { "type", "`site` cannot be read from" },
    ['read = { type = "a" }'] = { "type", "`type` cannot be read from" },
    ['read = { site = { field = "a[0]", shift = 30, bits = 3 } }'] = { "type", "`bits` cannot be" },
    ["read = { site = 1 }"] = { "type", "`site` cannot be" },
    ['prints = "{kind}"'] = { "type", "is not a line" },
  }) do
    local body =
      'q.protocol("p", { layout = q.struct({ { "a", q.array(q.u32, 2) } }), %s, report = function(_, _, _, _, _) end })'
    t.diagnostic(common.json("check " .. script("s.lua", body:format(fields))), table.unpack(expected))
  end
end)

t.test("a header decodes every protocol without Foible", function()
  local whole = "DomainError|a negative number|2|kernels.c:12\n"
  local line = "ERROR: DomainError: a negative number (thread 2).\n"
  for index, protocol in ipairs(PROTOCOLS) do
    apply_twice("-b", "host", "--protocol", protocol)
    local expected = ({ packed = "DomainError|-|2|-:0\n", print = line .. whole })[protocol] or whole
    t.equal(expected, decode_by_header(index % 2 == 1 and "clang-22 -std=c99" or "clang-22 -x c++", line), protocol)
  end
end)

t.test("outputs that share a mailbox are told apart by --first-site", function()
  local function lower(name, ...)
    script(name .. ".lua", ('throws("%s", "DomainError", "from %s")'):format(name, name))
    t.exits(0, t.foible("lower", name .. ".lua", "-b", "host", "-o", name .. ".o", ...))
    local manifest = name .. ".o.manifest.json"
    t.exits(0, t.foible("export", "--to", "c-header", "--manifest", manifest, "--prefix", name, "-o", name .. ".h"))
  end
  t.write(
    "main.c",
    [[
    #include "one.h"
    #include "two.h"
    #include <stdio.h>
    extern uint64_t foible_exception;
    void one(void), two(void);
    int main(void) {
      for (int i = 0; i < 2; i++, foible_exception = 0) {
        (i ? two : one)();
        one_exception a;
        two_exception b;
        const int first = one_decode(&foible_exception, NULL, &a), second = two_decode(&foible_exception, NULL, &b);
        printf("%d %d %s %u\n", first, second, first > 0 ? a.reason : b.reason, first > 0 ? a.site : b.site);
      }
    }]]
  )
  lower("one")
  lower("two") -- the cache must not give this one back
  lower("two", "--first-site", 1001)
  t.equal("1 -1 from one 1\n-1 1 from two 1001\n", t.exits(0, t.sh("clang-22 main.c one.o two.o && ./a.out")).out)

  script("p.lua", 'q.protocol("p", { layout = q.u8, read = { site = {} }, report = function(_, _, _, _, _) end })')
  local report = common.json("lower one.lua p.lua -b host --protocol p --first-site 1001 -o p.o")
  t.diagnostic(report, "limit", "has 8 bits for a site, and this is site 1001")
end)

t.test("text stays text in a header, and in a printed line", function()
  local reason = 'a "b" \\ ??/ */ decoding_x %s %n\n\xc3\xa91'
  script("s.lua", ('throws("negative", "DomainError", %q)'):format(reason))
  t.exits(0, t.foible("export", "s.lua", "--to", "c-header", "-b", "cuda", "-o", "quirks.h"))
  t.write(
    "main.c",
    '#include "quirks.h"\n#include <stdio.h>\nint main(void) { fputs(quirks_sites[0].reason, stdout); }\n'
  )
  t.equal(reason, t.exits(0, t.sh("clang-22 -std=c99 -Werror main.c && ./a.out")).out)
  local thrown = run_twice("s.lua -b cuda --simulate --protocol print").exception
  t.equal({ reason, 1 }, { thrown.reason, thrown.thread })
end)

t.test("export refuses what it cannot make a header of", function()
  apply_twice("-b", "host")
  t.write("far.json", (t.read("twice.o.manifest.json"):gsub('"offset": 0', '"offset": 1')))
  for flags, message in pairs({
    ["--manifest far.json"] = "its `layout` is damaged",
    ["--manifest kernels.ll"] = "it is not JSON",
    ["--manifest twice.o.manifest.json -b cuda"] = "this manifest is for back end `host`",
    ["-b host --prefix a-b"] = "cannot start the names",
  }) do
    t.diagnostic(common.json("export --to c-header -o out.h " .. flags), "usage", message)
    t.equal(nil, t.read("out.h"))
  end
end)

local cases = t.root .. "/tests/cases/diff/"

t.test("a rewritten macro is no difference", function()
  for _, protocol in ipairs({ "site", "packed" }) do
    local result = t.exits(0, t.foible("diff", cases .. "old.lua", cases .. "same.lua", "--protocol", protocol))
    t.equal("", result.out .. result.err)
  end
end)

t.test("diff names the one site whose code changes", function()
  local words = { "diff", cases .. "old.lua", cases .. "moved.lua", "-b", "amdgpu", "--protocol", "packed" }
  t.equal(
    [[
amdgpu:
  changed site of bad_narrowing
    - InexactError "value does not fit", code 5, keeps type, group
    + OverflowError "value does not fit", code 4, keeps type, group
]],
    t.exits(1, t.foible(table.unpack(words))).out
  )
  local changes = t.json(table.unpack(words)).changes
  t.equal({ 1, "bad_narrowing", 5, 4 }, { #changes, changes[1].quirk, changes[1].old.code, changes[1].new.code })
end)

local function summary(old, new, flags)
  local report, result = common.json(("diff %s %s %s"):format(script("old.lua", old), script("new.lua", new), flags))
  local lines = {}
  for i, change in ipairs(report.changes) do
    lines[i] = ("%s %s %s %s"):format(
      change.backend,
      change.change,
      change.kind,
      change.quirk == t.null and "-" or change.quirk
    )
  end
  t.equal({}, report.diagnostics)
  t.exits(#lines > 0 and 1 or 0, result)
  return lines, report.changes
end

t.test("diff finds verdicts, coverage, protocols and back ends", function()
  local function same(extra)
    return ('q.override("f", { sig = q.fn({ q.i8 }, q.i8), host = function(x) return x end, %s })'):format(extra)
  end
  local right = "device = function(x) return x end"
  local lines, changes = summary(same(right), same("device = function(x) return x | 1 end"), "-b cuda")
  t.equal({ { "cuda changed verdict f" }, "proved", "refuted" }, { lines, changes[1].old, changes[1].new })
  t.equal(
    { "metal removed coverage f" },
    (summary(same(right), same(right .. ', when = { backend = "cuda" }'), "-b cuda -b metal"))
  )
  t.equal({ "cuda changed coverage f" }, (summary(same(right), same(right .. ', symbol = "g"'), "-b cuda")))
  t.equal({ "cuda added coverage g", "cuda added site g" }, (summary("", 'throws("g", "DomainError", "")', "-b cuda")))
  local backend = 'q.backend("mine", { extends = "cuda", protocol = "%s" })'
  t.equal({ "mine added backend -" }, (summary("", backend:format("site"), "")))
  t.equal({ "mine changed protocol -" }, (summary(backend:format("site"), backend:format("record"), "-b mine")))
end)

t.test("diff follows throws into helpers, whatever the order", function()
  local helper = 'local function check(x) if x < 0 then q.throw("DomainError", "%s") end return x end\n'
  local user = 'q.overlay("%s", { sig = q.fn({ q.i8 }, q.i8), device = function(x) return check(x) end })\n'
  local old = helper:format("low") .. user:format("a") .. user:format("b")
  local reordered = user:format("b") .. user:format("a")
  t.equal({}, (summary(old, helper:format("low") .. reordered, "-b host")))
  t.equal(
    { "host changed site a", "host changed site b" },
    (summary(old, helper:format("less") .. reordered, "-b host"))
  )
  local sites = common.json("throws old.lua -b host").sites
  t.equal({ "a", "b" }, { sites[1].quirk, (sites[2] or {}).quirk })
end)

t.test("diff of a broken or missing script is an error, not a difference", function()
  local report, result = common.json("diff " .. script("bad.lua", "throws(") .. " QUIRKS")
  t.exits(1, result)
  t.equal({ "bad.lua", {} }, { t.diagnostic(report, "syntax").file, report.changes })
  t.exits(2, t.foible("diff", "missing.lua", common.quirks))
  t.exits(2, t.foible("diff", common.quirks))
end)
