/* The legality check. The module is scanned twice: before optimisation, while it still shows who calls whom, and after,
 * when all that remains would really reach the code generator. A problem is reported only if the second scan finds it,
 * but in the words of the first where that found it too. */
#include "device/legalize/legal.h"
#include "device/printf/printf.h"
#include "device/spaces/spaces.h"
#include "device/target/target.h"
#include "ir/lacks.h"
#include "llvm/origin.h"

enum { MOST_PROBLEMS = 1000 };

typedef struct {
  const char *key; /* what is missing, wherever it is */
  Diagnostic *diagnostic;
  bool certain; /* whatever the optimiser makes of it */
} Problem;

struct Problems {
  Diags diags;
  VEC(Problem) list;
  Table keys;
};

typedef struct {
  Device *device;
  Arena *arena;
  Problems *problems;
  Table reported, reach;
} Scan;

static const Entry *entry_above(const Scan *scan, LLVMValueRef symbol) {
  for (const Reference *up; (up = table_get_at(&scan->reach, symbol)) && up->from;)
    symbol = up->from;
  EACH (entry, scan->device->entries)
    if (string_equal(entry->name, module_name_of(symbol)))
      return entry;
  return NULL;
}

/* `user` is an instruction or a symbol. Gives NULL if this was already said of its function. */
static Diagnostic *add(Scan *scan, LLVMValueRef user, const char *code, const char *key, const char *message) {
  Problems *problems = scan->problems;
  LLVMValueRef instruction = LLVMIsAInstruction(user), holder = instruction ? edit_function_of(user) : user;
  table_put(scan->arena, &problems->keys, key, problems);
  Place place = instruction ? origin_place(scan->arena, instruction) : (Place){0};
  void **seen =
      table_slot(scan->arena, &scan->reported, bytes_of(arena_printf(scan->arena, "%p %s", (void *)holder, key)));
  if (*seen || problems->list.count == MOST_PROBLEMS)
    return NULL;
  *seen = scan;
  if (!scan->reach.count)
    scan->reach = graph_reach(scan->arena, device_entry_functions(scan->device));
  const Entry *entry = entry_above(scan, holder);
  Diagnostic *error = diag_error(&problems->diags, code, place.file || !entry ? place : entry->place, "`%s` %s",
                                 origin_name(scan->arena, holder), message);
  origin_add_chain(&problems->diags, error, &scan->reach, holder, instruction);
  PUSH(scan->arena, problems->list, {key, error, false});
  return error;
}

static void offer(Scan *scan, Diagnostic *error, const char *advice, const char *skeleton) {
  if (error)
    diag_help(&scan->problems->diags, error, "%s%s%s", advice, skeleton ? ":\n" : "", skeleton ? skeleton : "");
}

static void add_lack(Scan *scan, LLVMValueRef user, const char *what, bool type) {
  Device *device = scan->device;
  LLVMValueRef holder = LLVMIsAInstruction(user) ? edit_function_of(user) : user;
  /* The quirks that take 128-bit operations apart have that type themselves until they are inlined. */
  if (!device->inferred && !device->linkable && string_equal(what, "i128") &&
      string_starts(module_name_of(holder), "foible.device.")) {
    device->optimize = true;
    return;
  }
  Diagnostic *error = add(scan, user, "unsupported", what,
                          arena_printf(scan->arena, "uses %s, which %s lacks", what, device->backend->name));
  if (error && LLVMIsAFunction(holder))
    offer(scan, error,
          string_equal(what, "f64")
              ? "give --emulate f64 to compute it in software, do without it, or replace the function"
          : type ? "compute without that type, or replace the function"
                 : "do without, or replace the function",
          skeleton_of_function(device, holder));
}

static void scan_instruction(Scan *scan, LLVMValueRef instruction) {
  if (LLVMIsABranchInst(instruction) || LLVMIsAUnreachableInst(instruction))
    return;
  Device *device = scan->device;
  const char *construct = capability_rejected_construct(device, instruction),
             *type = capability_missing_from(device, instruction);
  if (construct)
    add_lack(scan, instruction, construct, false);
  if (type)
    add_lack(scan, instruction, type, true);
  if (LLVMGetInstructionOpcode(instruction) == LLVMFRem && capability_rejects(device, "frem"))
    offer(scan,
          add(scan, instruction, "unsupported", "frem",
              arena_printf(scan->arena, "uses `frem`, which is not exact on %s", device->backend->name)),
          "leave out --no-std, or replace it", skeleton_of_instruction(device, instruction));
  if (capability_uses_host_address(device, instruction))
    offer(scan, add(scan, instruction, "unsupported", "address", "uses an address in the process that compiled it"),
          "pass the data to the kernel as an argument", NULL);
  if (spaces_is_illegal(device, instruction))
    offer(scan,
          add(scan, instruction, "unsupported", "spaces",
              arena_printf(scan->arena,
                           "has a pointer that may point into more than one address space, which %s cannot follow",
                           device->backend->name)),
          "keep pointers to buffers apart from those to local variables and constants", NULL);
}

static const char *library_of(const Device *device, const char *name) {
  EACH (library, device->backend->libraries)
    if (strings_match(library->symbols, name))
      return library->name;
  return NULL;
}

static void add_unresolved(Scan *scan, LLVMValueRef user, LLVMValueRef symbol) {
  Device *device = scan->device;
  const char *raw = module_name_of(symbol), *name = origin_name(scan->arena, symbol);
  const char *verb = module_callee(user) == symbol ? "calls" : "uses", *library = library_of(device, raw);
  const char *key = arena_printf(scan->arena, "@%s", raw);
  if (LLVMIsAFunction(symbol) && LLVMGetIntrinsicID(symbol)) {
    /* A type that is missing, or a construct, is the better explanation. */
    if (!capability_rules_out(device, user))
      offer(scan,
            add(scan, user, "unsupported", key,
                arena_printf(scan->arena, "calls `%s`, which %s lacks", name, device->backend->name)),
            "replace it with a quirk", skeleton_of_instruction(device, user));
    return;
  }
  const bool reads_caught = edit_is_call(user) && edit_get_string(scan->arena, user, DEVICE_READS_CAUGHT);
  Diagnostic *error =
      reads_caught
          ? add(scan, user, "unsupported", key,
                "has a `catch` that reads the exception, but a device makes no exception objects")
          : add(scan, user, "unresolved", key,
                arena_printf(scan->arena, "%s `%s`, which nothing defines on %s", verb, name, device->backend->name));
  const char *uncut = error && edit_is_call(user) ? edit_get_string(scan->arena, user, DEVICE_UNCUT) : NULL;
  if (uncut)
    diag_note(&scan->problems->diags, error, error->place, "it is on the way to a throw, but is not cut: %s", uncut);
  if (reads_caught)
    offer(scan, error, "store the value before the throw, or pass it to the handler in a variable", NULL);
  else if (library)
    offer(scan, error, arena_printf(scan->arena, "it is in %s: give that with --link", library), NULL);
  else if (!LLVMIsAFunction(symbol))
    offer(scan, error, "define it in the module or in one given with --link, or pass it as an argument", NULL);
  else if (module_has_attribute(symbol, MODULE_FUNCTION_INDEX, "returns_twice"))
    offer(scan, error, "this is how a `catch` or a `setjmp` begins, and a device cannot resume after a throw", NULL);
  else if (printf_is_printer(raw) && !device->backend->printf)
    offer(scan, error,
          arena_printf(scan->arena, "%s cannot print: store what is to be printed for the host to read",
                       device->backend->name),
          NULL);
  else if (string_starts(raw, "j_"))
    offer(scan, error,
          "`code_llvm` leaves out what Julia does not inline: mark the call @inline, emit the whole call graph with "
          "`foible emit`, or replace it with a quirk",
          skeleton_of_function(device, symbol));
  else
    offer(scan, error, "give a module that defines it with --link, or replace it with a quirk",
          skeleton_of_function(device, symbol));
  if (error && LLVMIsAFunction(symbol) && module_has_attribute(symbol, MODULE_FUNCTION_INDEX, "noreturn"))
    scan->problems->list.items[scan->problems->list.count - 1].certain = true;
}

static void scan_uses(Scan *scan, LLVMValueRef symbol, LLVMValueRef value, const char *lack) {
  const Values users = edit_users(scan->arena, value);
  /* LLVM lists the latest use first. */
  for (size_t i = users.count; i-- > 0;) {
    LLVMValueRef user = users.items[i];
    if (!LLVMIsAInstruction(user) && !LLVMIsAGlobalValue(user))
      scan_uses(scan, symbol, user, lack);
    else if (lack)
      add_lack(scan, user, lack, false);
    else
      add_unresolved(scan, user, symbol);
  }
}

/* A host's variables get their spaces only later. */
static bool is_variable(const Device *device, LLVMValueRef symbol) {
  const unsigned *spaces = device->backend->spaces, space = LLVMGetPointerAddressSpace(LLVMTypeOf(symbol));
  return LLVMIsAGlobalVariable(symbol) && (device->inferred || !device->foreign) &&
         (space != spaces[SPACE_CONSTANT] || !LLVMIsGlobalConstant(symbol)) && space != spaces[SPACE_SHARED];
}

static void scan_symbol(Scan *scan, LLVMValueRef symbol) {
  Device *device = scan->device;
  const char *name = module_name_of(symbol);
  /* Shared memory whose size a launch gives is declared and never defined. */
  const unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(symbol));
  const bool shared = space && space == device->backend->spaces[SPACE_SHARED];
  if (LLVMIsDeclaration(symbol) && !shared && !(device->linkable && !string_starts(name, "llvm.")) &&
      !capability_provides(device, name))
    scan_uses(scan, symbol, symbol, NULL);
  else if (LLVMIsAGlobalVariable(symbol) && LLVMIsThreadLocal(symbol) &&
           capability_rejects(device, CONSTRUCT_THREAD_LOCAL))
    scan_uses(scan, symbol, symbol, CONSTRUCT_THREAD_LOCAL);
  else if (!device->backend->has_variables && is_variable(device, symbol))
    scan_uses(
        scan, symbol, symbol,
        arena_printf(scan->arena, "a global variable that may be written (`%s`)", origin_name(scan->arena, symbol)));
  else if (LLVMIsAFunction(symbol) && device->inferred && capability_rejects(device, CONSTRUCT_INDIRECT) &&
           edit_address_taken(symbol))
    add_lack(scan, symbol, CONSTRUCT_INDIRECT, false);
}

static void scan_signature(Scan *scan, LLVMValueRef function) {
  const char *type = lacks_type(scan->device->backend, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
  for (unsigned i = 0; !type && i < LLVMCountParams(function); i++)
    type = lacks_type(scan->device->backend, LLVMTypeOf(LLVMGetParam(function, i)));
  if (type)
    add_lack(scan, function, type, true);
  const char *moved = edit_get_string(scan->arena, function, DEVICE_HOST_LAYOUT);
  Diagnostic *error = moved ? add(scan, function, "unsupported", "layout",
                                  arena_printf(scan->arena, "copies a %s, which %s lays out differently", moved,
                                               scan->device->backend->name))
                            : NULL;
  offer(scan, error, "pass it by pointer, and read its fields one by one", NULL);
  if (error)
    scan->problems->list.items[scan->problems->list.count - 1].certain = true;
}

Problems *legal_scan(Device *device) {
  Scan scan = {.device = device, .arena = device->job->arena, .problems = NEW(device->job->arena, Problems)};
  scan.problems->diags.arena = scan.arena;
  EACH_FUNCTION (function, device->module) {
    scan_symbol(&scan, function);
    EACH_INSTRUCTION (instruction, function)
      scan_instruction(&scan, instruction);
    if (!LLVMIsDeclaration(function))
      scan_signature(&scan, function);
  }
  EACH_GLOBAL (global, device->module) {
    scan_symbol(&scan, global);
    const char *type = device->inferred ? lacks_type(device->backend, LLVMGlobalGetValueType(global)) : NULL;
    if (type)
      add_lack(&scan, global, type, true);
  }
  return scan.problems->list.count ? scan.problems : NULL;
}

/* Only a warning: the output is well formed, and it is a driver that may refuse it. */
static void warn_of_recursion(Device *device) {
  Arena *arena = device->job->arena;
  LLVMValueRef call = capability_rejects(device, "recursion") ? graph_find_recursion(arena, device->module) : NULL;
  if (call)
    diag_warning(device->job->diags, "unsupported", origin_place(arena, call),
                 "`%s` is recursive, which a driver for %s may refuse", origin_name(arena, module_callee(call)),
                 device->backend->name)
        ->help = "write it as a loop";
}

void legal_report(Device *device, const Problems *early, const Problems *late) {
  warn_of_recursion(device);
  static const Problems none;
  early = early ? early : &none;
  late = late ? late : &none;
  Table said = {0};
  EACH (problem, early->list)
    if (problem->certain || table_get(&late->keys, problem->key)) {
      table_put(device->job->arena, &said, problem->key, device);
      diag_copy(device->job->diags, problem->diagnostic);
    }
  /* Pointers are beyond following wherever something else is wrong, so that is said only when nothing else is. */
  EACH (problem, late->list)
    if (!table_get(&said, problem->key) && !(said.count && string_equal(problem->key, "spaces")))
      diag_copy(device->job->diags, problem->diagnostic);
}
