-- Scripts as people save them, and what is written: the same bytes from anywhere, whole or not at all, and for CI.
local t = require("harness")

local SCRIPT = [[
-- a first line
local q = require("foible")
local reason = require("parts.reason")
q.override("half", {
  sig = q.fn({ q.i8 }, q.i8),
  host = function(x) if x < 0 then q.throw("DomainError", "no") end return x // 2 end,
  device = function(x)
    --[=[ größer ≥ 0 ]=] if x < 0 then q.throw("DomainError", "négatif: " .. 1.5) end
    if x > 200 - 73 then reason() end
    return q.ashr(x, 1)
  end,
})
]]
SCRIPT = SCRIPT:gsub('"négatif: " %.%. 1%.5', "why"):gsub("local reason", 'local why = "négatif: " .. 1.5; %0')
local REASON = 'local q = require("foible") return function() q.throw("DomainError", "large") end'

local function write_scripts(folder, text)
  t.write(folder .. "/parts/reason.lua", REASON)
  return t.write(folder .. "/s.lua", text or SCRIPT)
end

local function lowered(script, before)
  t.exits(
    0,
    t.sh(("%s %s lower %s -b cuda -o %s"):format(before or "", t.quote(t.command), t.quote(script), t.path("o.ll")))
  )
  return { t.read("o.ll"), t.read("o.ll.manifest.json") }
end

t.test("a script gives the same output and columns however it was saved", function()
  local expected = lowered(write_scripts("plain"))
  local site = t.decode(expected[2]).sites[1]
  t.equal({ "négatif: 1.5", "s.lua", 8, 40 }, { site.reason, site.file, site.line, site.column })
  local with_hash = SCRIPT:gsub("^[^\n]*", "#!/usr/bin/env foible")
  for folder, text in pairs({
    mark = "\xef\xbb\xbf" .. SCRIPT,
    crlf = SCRIPT:gsub("\n", "\r\n"),
    hash = with_hash,
    tabs = SCRIPT:gsub("\n    ", "\n\t\t\t\t"),
    unended = SCRIPT:sub(1, -2),
    ["with spaces, é"] = "\xef\xbb\xbf" .. with_hash:sub(1, -2):gsub("\n", "\r\n"),
  }) do
    t.equal(expected, lowered(write_scripts(folder, text)), folder)
    local report = t.json("check", write_scripts(folder, (text:gsub("0 ]=] if x", "0 ]=] if y"))))
    t.equal({ 8, 29 }, { report.diagnostics[1].line, report.diagnostics[1].column }, folder)
  end
end)

t.test("a script runs once, however its path is spelled", function()
  t.write("lib/a.lua", 'local q = require("foible") q.overlay("f", { sig = q.fn({}), device = function() end })')
  t.exits(0, t.foible("check", "./lib/a.lua", t.write("b.lua", 'require("a")'), "-I", "lib/", "-b", "cuda"))
  t.exits(0, t.sh("ln -s lib linked && ln -s a.lua lib/alias.lua"))
  t.write("lib/both.lua", 'assert(require("a") == require("alias"))')
  for _, other in ipairs({ t.path("lib/a.lua"), "lib/../lib/a.lua", "linked/a.lua", "lib/alias.lua", "linked/both.lua" }) do
    t.equal(1, #t.json("check", "lib/a.lua", other, "-b", "cuda").quirks, other)
    t.equal({}, t.json("check", other, "lib/a.lua", "-b", "cuda").diagnostics, other)
  end

  -- A copy is another file, though a cached result was made from the same bytes.
  local words = { "lower", "lib/a.lua", "lib/alias.lua", "-b", "cuda", "-o", "a.ll", "--depfile", "a.d" }
  t.exits(0, t.foible(table.unpack(words)))
  t.contains(t.read("a.d"), "lib/alias.lua")
  t.exits(0, t.sh("rm lib/alias.lua && cp lib/a.lua lib/alias.lua"))
  t.diagnostic(t.json(table.unpack(words)), "ambiguous")
end)

t.test("UTF-16 is named", function()
  for _, text in ipairs({ "\xff\xfe" .. ("a=1"):gsub(".", "%0\0"), "\xfe\xff\0a\0=\0001", (("a=1"):gsub(".", "%0\0")) }) do
    t.diagnostic(t.json("check", t.write("s.lua", text)), "syntax", "UTF-16")
  end
end)

t.test("output does not depend on the working folder", function()
  local expected = lowered(write_scripts("a/b"))
  t.equal("parts/reason.lua", t.decode(expected[2]).sites[2].file)
  t.equal(expected, lowered("s.lua", "cd a/b;"))
  t.equal(expected, lowered("../s.lua", "cd a/b/parts;"))
  t.equal(expected, lowered(t.path("a/b/s.lua"), "cd /;"))

  t.write("a/k.ll", "declare void @abort()\ndefine void @f(i64 %i) {\ncall void @abort()\nunreachable\n}\n")
  local function applied(before, module)
    local line = "%s %s apply %s --each f -b cuda -o %s"
    t.exits(0, t.sh(line:format(before, t.quote(t.command), module, t.path("o.ll"))))
    return { t.read("o.ll"), t.read("o.ll.manifest.json") }
  end
  t.equal(applied("", "a/k.ll"), applied("cd a;", "k.ll"))
end)

t.test("--sarif is honoured or refused", function()
  t.exits(0, t.foible("explain", "dead", "--sarif", "r.sarif"))
  t.contains(t.read("r.sarif"), "2.1.0")
  t.exits(2, t.foible("shell", "--sarif", "r.sarif"))
end)

t.test("output does not depend on the locale of the process", function()
  local expected = lowered(write_scripts("a"))
  if not t.read("/usr/share/i18n/locales/de_DE") then
    t.skip("there are no locale sources")
  end
  t.exits(0, t.sh("localedef -i de_DE -f ISO-8859-1 ./de"))
  -- The command sets no locale, as an embedding program may.
  t.write(
    "set.c",
    '#include <locale.h>\n__attribute__((constructor)) void set() { if (!setlocale(LC_ALL, "de")) *(volatile char *)0; }'
  )
  t.exits(0, t.sh("cc -shared -fPIC set.c -o set.so"))
  local german = "FOIBLE_CACHE=other ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 LOCPATH=. LD_PRELOAD=./set.so"
  t.equal(expected, lowered("a/s.lua", german))
end)

t.test("a result is reused only while all its inputs are the same", function()
  local script = [[
    local q, step = require("foible"), require("step")
    step = step + (q.definitions.more or 0)
    q.override("f", { sig = q.fn({ q.i8 }, q.i8), host = q.llvm("host.ll", "f"), device = function(x) return x + step end })
  ]]
  local function module(step)
    t.write("host.ll", ("define i8 @f(i8 %%x) {\n%%y = add i8 %%x, %d\nret i8 %%y\n}\n"):format(step))
  end
  local function lower(code, ...)
    return t.exits(code, t.foible("lower", "s.lua", "-b", "cuda", "-o", "-", "--cache", "cache", "--depfile", "d", ...)).out
  end
  t.write("s.lua", script)
  t.write("step.lua", "return 11")
  module(11)
  local first = lower(0)
  -- With no verdicts left, only the whole result can say `cached` and leave none behind.
  t.exits(0, t.sh("rm -r cache/verdicts-* d"))
  t.equal(first, lower(0))
  t.equal("results-1\n", t.sh("ls cache").out)
  t.contains(t.read("d"), "host.ll")
  lower(1, "-D", "more=1")
  lower(2, "--cpu", "sm_1")
  module(12)
  lower(1)
  t.write("step.lua", "return 12")
  t.contains(lower(0), ", 12")
  t.exits(0, t.sh("sed -i 's/, 12/, 13/' cache/results-1/*"))
  t.contains(lower(0), ", 12")

  -- A file that appears earlier on the path of `require` counts too.
  t.exits(0, t.sh("mkdir lib && mv step.lua lib"))
  t.contains(lower(0, "-I", "lib"), ", 12")
  t.write("step.lua", "return 13")
  lower(1, "-I", "lib")
end)

t.test("a result is not reused for a file that has moved out of the sandbox", function()
  t.write("in/s.lua", 'require("part")')
  t.write("in/part.lua", "return 1")
  local words = { "lower", "in/s.lua", "-b", "cuda", "-o", "-", "--cache", "cache" }
  t.exits(0, t.foible(table.unpack(words)))
  t.exits(0, t.sh("mv in/part.lua . && ln -s ../part.lua in/part.lua"))
  t.contains(t.exits(1, t.foible(table.unpack(words))).err, "outside the script's folder")
end)

-- Each write to a new file first writes half, and the Nth then fails or kills all the command's processes.
local FAULT = [[
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static int *left, command;
__attribute__((constructor)) static void start(void) {
  left = mmap(0, sizeof *left, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  *left = atoi(getenv("WRITES"));
  command = getpid();
}
ssize_t write(int file, const void *data, size_t size) {
  struct stat status;
  if (file <= 2 || fstat(file, &status) || !S_ISREG(status.st_mode) || --*left > 0)
    return syscall(SYS_write, file, data, size);
  if (*left == 0 && size > 1)
    size = syscall(SYS_write, file, data, size / 2);
  if (getenv("KILL") && kill(command, SIGKILL) == 0)
    raise(SIGKILL);
  errno = ENOSPC;
  return *left == 0 ? (ssize_t)size : -1;
}
]]

for name, setting in pairs({ ["killed in any write"] = "KILL=1", ["on a disk that fills at any write"] = "" }) do
  t.test(name .. ", the old output stays whole and the cache usable", function()
    t.exits(0, t.sh("cc -shared -fPIC -o fault.so " .. t.write("fault.c", FAULT)))
    local new = lowered(write_scripts("a", (SCRIPT:gsub("x < 0", "x < 3"):gsub("négatif", "small"))))
    local line = "%s %s lower a/s.lua -b cuda -o o.ll --depfile o.d --cache cache"
    local faults = 0
    repeat
      t.sh("rm -r cache o.d")
      t.write("o.ll", "old")
      t.write("o.ll.manifest.json", "old")
      local fault = ("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./fault.so WRITES=%d "):format(faults + 1)
      local result = t.sh(line:format(fault .. setting, t.quote(t.command)))
      if result.code ~= 0 then
        faults = faults + 1
        t.exits(setting == "" and 2 or 128 + 9, result)
        t.contains(result.err, setting == "" and "No space left on device" or "")
        t.equal({ "old", "old" }, { t.read("o.ll"), t.read("o.ll.manifest.json") })
        t.equal("", t.sh("find . -name '.foible-*'").out)
        t.exits(0, t.sh(line:format("", t.quote(t.command))))
      end
      t.equal(new, { t.read("o.ll"), t.read("o.ll.manifest.json") })
    until result.code == 0
    t.equal(5, faults) -- a verdict, the result, the manifest, the depfile and the output
  end)
end

t.test("no input is written over, but the module that is applied", function()
  local module = "define void @f(i64 %i) {\nret void\n}\n"
  t.write("host.ll", module)
  local script = 'local q = require("foible") q.override("g", { sig = q.fn({ q.i64 }), %s, device = function() end })'
  t.write("s", script:format('host = q.llvm("host.ll", "f")'))
  t.contains(t.exits(2, t.foible("lower", "s", "-b", "cuda", "-o", "host.ll")).err, "would write over")
  t.contains(t.exits(2, t.foible("check", "s", "-b", "cuda", "--junit", "s")).err, "would write over")
  t.equal(module, t.read("host.ll"))
  t.exits(0, t.foible("apply", "host.ll", "-b", "cuda", "--each", "f", "-o", "host.ll"))
end)

t.test("inline assembly reads no file", function()
  t.write("secret", "hidden words")
  local script = "local q = require('foible') q.overlay('f', { sig = q.fn({}), device = q.asm('.incbin \"%s\"') })"
  local result = t.foible("lower", t.write("in/s.lua", script:format(t.path("secret"))), "-b", "host", "-o", "f.o")
  t.contains(t.exits(1, result).err, "incbin")
end)

t.test("two outputs cannot be one file", function()
  local result = t.foible("lower", "-b", "cuda", "-o", "z.ll", "--sarif", "./z.ll")
  t.contains(t.exits(2, result).err, "-o and --sarif would both write `./z.ll`")
  t.exits(2, t.foible("explain", "dead", "--sarif", "r", "--junit", "r"))
end)

t.test("a report that cannot be written leaves the output as it was", function()
  t.exits(2, t.foible("lower", write_scripts("a"), "-b", "cuda", "-o", t.write("o.ll", "old"), "--sarif", "no/r"))
  t.equal("old", t.read("o.ll"))
end)

local FAULTY = [[
local q = require("foible")
local sig = q.fn({ q.i8 }, q.i8)
local function same(x) return x end
q.override("right", { sig = sig, host = same, device = same })
q.override("wrong <&>", { sig = sig, host = same, device = function(x) return x == 5 and 6 or x end })
q.overlay("plain", { sig = sig, device = same })
q.overlay("typo\1", { sig = sig, device = function(x) return y end })
]]

t.test("--sarif and --junit are written when a check fails", function()
  t.exits(1, t.foible("check", t.write("my s.lua", FAULTY), "-b", "cuda", "--sarif", "r.sarif", "--junit", "r.xml"))
  local sarif = t.decode(t.read("r.sarif"))
  t.equal("2.1.0", sarif.version)
  local results = sarif.runs[1].results
  t.equal({ "type", "inconsistent", "error" }, { results[1].ruleId, results[2].ruleId, results[2].level })
  t.equal(
    { artifactLocation = { uri = "my%20s.lua" }, region = { startLine = 5, startColumn = 1 } },
    results[2].locations[1].physicalLocation
  )
  t.contains(results[2].message.text, "0x05")
  t.contains(results[1].relatedLocations[1].message.text, "in `typo")

  local function query(path)
    return t.exits(0, t.sh({ t.need("xmllint"), "--xpath", path, "r.xml" })).out:match("[^\n]*")
  end
  t.equal("4 1 1 1", query("concat(//@tests, ' ', //@failures, ' ', //@errors, ' ', //@skipped)"))
  t.equal("wrong <&> (i8) -> i8 on cuda", query("string(//testcase[failure]/@name)"))
  t.equal("7", query("string(//testcase[error]/@line)"))
  t.contains(t.exits(2, t.foible("check", "my s.lua", "--junit", "no/r.xml")).err, "cannot write the file")
end)

t.test("Make and Ninja follow a depfile whose paths have `=`, and Make one with `;`", function()
  for _, name in ipairs({ "a=b.lua", "a;b.lua" }) do
    t.write(name, 'require("foible").overlay("f", { sig = require("foible").fn({}), device = function() end })')
    local line = ("%s lower %s -b host -o out.ll --depfile out.d && touch out.ll"):format(t.command, t.quote(name))
    t.write("Makefile", ("out.ll:\n\t%s\n-include out.d\n"):format(line))
    t.write("build.ninja", ("rule r\n  command = %s\n  depfile = out.d\nbuild out.ll: r\n"):format(line))
    for _, tool in ipairs({ "make", not name:find(";") and "ninja -v" or nil }) do
      t.contains(t.exits(0, t.sh("rm -f out*; " .. tool)).out, "lower")
      t.lacks(t.exits(0, t.sh(tool)).out, "lower")
      t.contains(t.exits(0, t.sh(("touch -d tomorrow %s; %s"):format(t.quote(name), tool))).out, "lower")
      t.exits(0, t.sh({ "touch", "-d", "yesterday", name }))
    end
  end
end)

t.test("each result in SARIF has a location", function()
  t.write("k.ll", "define void @k(i64 %i) {\nret void\n}\n")
  for uri, words in pairs({ ["k.ll"] = { "apply", "k.ll", "-o", "o.ll" }, ["."] = { "check" } }) do
    table.move({ "-b", "nowhere", "--sarif", "out.sarif" }, 1, 4, #words + 1, words)
    t.exits(2, t.foible(table.unpack(words)))
    t.equal(uri, t.decode(t.read("out.sarif")).runs[1].results[1].locations[1].physicalLocation.artifactLocation.uri)
  end
end)
