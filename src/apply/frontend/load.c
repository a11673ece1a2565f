/* Reading a module and its libraries, choosing its entries, and closing it to the outside. */
#include "apply/frontend/frontend.h"
#include "device/device.h"
#include "device/kernels/kernels.h"
#include "device/target/target.h"
#include "ir/import.h"
#include "llvm/bridge.h"
#include "llvm/origin.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/Target.h>

static bool is_local(LLVMValueRef symbol) {
  return LLVMGetLinkage(symbol) == LLVMInternalLinkage || LLVMGetLinkage(symbol) == LLVMPrivateLinkage;
}

/* A host's module can go to any device, but one device's cannot go to another. */
static bool check_origin(Device *device, LLVMModuleRef module, const char *path) {
  const char *triple = LLVMGetTarget(module);
  if (device_is_native(device, triple))
    return true;
  EACH (at, device->program->backends) {
    const Device other = {.backend = *at, .triple = (*at)->triple};
    if (other.triple && (*at)->kernels && !(*at)->abstract && device_is_native(&other, triple)) {
      diag_help(device->job->diags,
                diag_error(device->job->diags, "unsupported", (Place){.file = path},
                           "this module was compiled for %s, which %s cannot run", triple, device->backend->name),
                "use -b %s, or compile it for the host", (*at)->name);
      return false;
    }
  }
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
  if (LLVMByteOrder(layout) == LLVMLittleEndian && LLVMPointerSize(layout) == sizeof(uint64_t))
    return true;
  diag_error(device->job->diags, "unsupported", (Place){.file = path},
             "this module was compiled for %s; only 64-bit little-endian hosts can be retargeted", triple);
  return false;
}

static LLVMModuleRef read_module(Walk *walk, const char *path, bool *foreign) {
  Device *device = walk->device;
  LLVMModuleRef module = module_read(device->job, device->context, path);
  if (!module || !check_origin(device, module, path))
    return NULL;
  if (julia_wrote(module)) {
    walk->julia = true;
    julia_remove_spaces(module);
    julia_settle_variables(walk->arena, module);
  }
  const bool is_native = device_is_native(device, LLVMGetTarget(module));
  *foreign |= !is_native;
  if (!is_native)
    LLVMSetModuleInlineAsm2(module, "", 0);
  if (!is_native && device_has_grid(device))
    bridge_drop_flags(module); /* they say how a host's code is generated */
  /* Before LLVM 18, even this machine's layout was another. */
  if (!is_native || !device_has_grid(device))
    relayout_module(device, module, device->layout);
  return module;
}

static bool link_library(Walk *walk, LLVMModuleRef module, const char *path) {
  bool foreign = false;
  LLVMModuleRef library = read_module(walk, path, &foreign);
  if (!library)
    return false;
  EACH_FUNCTION (function, foreign ? module : library)
    if (foreign != walk->device->foreign)
      edit_set_string(function, RETARGET_NATIVE, "");
  walk->device->foreign |= foreign;
  return import_link(walk->device->job, module, library, path);
}

static bool is_exported(LLVMValueRef function) {
  const LLVMLinkage linkage = LLVMGetLinkage(function);
  return !LLVMIsDeclaration(function) && *module_name_of(function) && !julia_is_wrapper(function) &&
         (linkage == LLVMExternalLinkage || linkage == LLVMWeakAnyLinkage || linkage == LLVMWeakODRLinkage);
}

/* Gives a function with the alias's name. The alias itself stays, nameless, until it is found to be unused. */
static LLVMValueRef replace_alias(Walk *walk, LLVMValueRef alias) {
  LLVMValueRef target = LLVMAliasGetAliasee(alias);
  LLVMValueRef function = edit_forward(walk->arena, walk->device->builder, target);
  const char *name = arena_strdup(walk->arena, module_name_of(alias));
  LLVMSetLinkage(alias, LLVMInternalLinkage);
  edit_rename(alias, "");
  edit_rename(function, name);
  return function;
}

static bool is_julia_name_of(const char *symbol, const char *name) {
  const size_t length = strlen("julia_") + strlen(name);
  return string_starts(symbol, "julia_") && string_starts(symbol + strlen("julia_"), name) && symbol[length] == '_' &&
         symbol[length + 1] && !symbol[length + 1 + strspn(symbol + length + 1, "0123456789")];
}

/* By its symbol, or else by its name in the source if only one function has that. */
static LLVMValueRef find_function(Walk *walk, LLVMModuleRef module, const char *name, const char *path) {
  LLVMValueRef found = LLVMGetNamedFunction(module, name), alias = LLVMGetNamedGlobalAlias(module, name, strlen(name));
  if (found && !LLVMIsDeclaration(found))
    return found;
  /* A front end may merge equal functions, and leave an alias. */
  if (alias && LLVMIsAFunction(LLVMAliasGetAliasee(alias)))
    return replace_alias(walk, alias);
  Strings names = {0}, symbols = {0};
  EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function))
      continue;
    const char *symbol = module_name_of(function), *source = origin_name(walk->arena, function);
    if (is_exported(function))
      PUSH(walk->arena, names, source);
    if (string_equal(source, name) || string_equal(origin_demangle(walk->arena, symbol, true), name) ||
        is_julia_name_of(symbol, name)) {
      found = function;
      PUSH(walk->arena, symbols, symbol);
    }
  }
  Diags *diags = walk->device->job->diags;
  if (symbols.count > 1)
    diag_help(diags, diag_misuse(diags, "usage", path, "several functions are called `%s`", name), "name one of %s",
              strings_join(walk->arena, symbols, ", "));
  else if (!symbols.count)
    diag_suggest(diags, diag_misuse(diags, "usage", path, "the module defines no function `%s`", name), name, names);
  /* Julia's number changes from run to run, so the kernel goes without it. */
  if (symbols.count == 1 && is_julia_name_of(symbols.items[0], name))
    edit_rename(found, name);
  return symbols.count == 1 ? found : NULL;
}

static void add_entry(Walk *walk, LLVMValueRef function, EntryKind kind, const char *path) {
  LLVMSetLinkage(function, LLVMExternalLinkage);
  LLVMSetComdat(function, NULL);
  if (walk->julia && kind != ENTRY_FUNCTION)
    julia_mark_addresses(walk->arena, function);
  const Place place = origin_function_place(walk->arena, function);
  PUSH(walk->arena, walk->device->entries,
       {.name = arena_strdup(walk->arena, module_name_of(function)),
        .kind = kind,
        .place = place.file ? place : (Place){.file = path}});
}

static bool add_named_entries(Walk *walk, LLVMModuleRef module, const ApplyRequest *request, EntryKind kind,
                              Table *kinds) {
  bool ok = true;
  const Strings *names = kind == ENTRY_EACH ? &request->each : &request->kernels;
  EACH (name, *names) {
    LLVMValueRef function = find_function(walk, module, *name, request->module);
    const Strings *before = table_get_at(kinds, function);
    if (function && !before) {
      table_put_at(walk->arena, kinds, function, (void *)names);
      add_entry(walk, function, kind, request->module);
    } else if (function && before != names) {
      diag_misuse(walk->device->job->diags, "usage", NULL, "`%s` is named by both --kernel and --each", *name);
    }
    ok &= function && (!before || before == names);
  }
  return ok;
}

static bool choose_entries(Walk *walk, LLVMModuleRef module, const ApplyRequest *request) {
  Table kinds = {0};
  const bool kernels = add_named_entries(walk, module, request, ENTRY_KERNEL, &kinds);
  if (!add_named_entries(walk, module, request, ENTRY_EACH, &kinds) || !kernels)
    return false;
  if (walk->device->entries.count)
    return true;
  EACH_ALIAS (alias, module)
    if (LLVMGetLinkage(alias) == LLVMExternalLinkage && LLVMIsAFunction(LLVMAliasGetAliasee(alias)))
      replace_alias(walk, alias);
  walk->device->module = module;
  EACH_FUNCTION (function, module) {
    const bool kernel =
        !LLVMIsDeclaration(function) && (target_is_kernel(function) || air_is_described(walk->device, function));
    /* clang gives each OpenCL kernel such a twin, for other kernels to call. */
    if (kernel || (is_exported(function) && !string_starts(module_name_of(function), "__clang_ocl_kern_imp_")))
      add_entry(walk, function, kernel ? ENTRY_KERNEL : ENTRY_FUNCTION, request->module);
  }
  return true;
}

/* The classes of C++'s type information matter only to `catch` and `dynamic_cast`, which the device does not run. And
 * a zero in glibc's flag has std::shared_ptr count with atomics. */
static void blank_runtime_data(LLVMModuleRef module) {
  EACH_GLOBAL (global, module)
    if (LLVMIsDeclaration(global) && (string_starts(module_name_of(global), "_ZTVN10__cxxabiv1") ||
                                      string_equal(module_name_of(global), "__libc_single_threaded"))) {
      LLVMSetGlobalConstant(global, true);
      LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
      LLVMSetLinkage(global, LLVMInternalLinkage);
    }
}

bool load_module(Walk *walk, const ApplyRequest *request) {
  Device *device = walk->device;
  LLVMModuleRef module = read_module(walk, request->module, &device->foreign);
  if (!module || !choose_entries(walk, module, request))
    return false;
  PUSH(walk->arena, device->links, request->module);
  EACH (path, request->links) {
    PUSH(walk->arena, device->links, *path);
    if (!link_library(walk, module, *path))
      return false;
  }
  blank_runtime_data(module);
  EACH_FUNCTION (function, module)
    walk_symbol(walk, function)->from_module = true;
  EACH_GLOBAL (global, module)
    walk_symbol(walk, global)->from_module = true;
  EACH_ALIAS (alias, module)
    walk_symbol(walk, alias)->from_module = true;
  device_adopt(device, module);
  return true;
}

/* Nothing runs a module's constructors on a device, so a kernel must not depend on what they write. */
static void check_constructors(Walk *walk, LLVMValueRef constructors) {
  Diags *diags = walk->device->job->diags;
  const Table written = graph_reach(walk->arena, (Values){&constructors, 1, 0});
  const Table reach = graph_reach(walk->arena, device_entry_functions(walk->device));
  EACH (variable, walk->variables) {
    const Reference *use = table_get_at(&reach, *variable);
    if (!use || !table_get_at(&written, *variable) || LLVMIsGlobalConstant(*variable) || LLVMIsDeclaration(*variable))
      continue;
    Diagnostic *error =
        diag_error(diags, "unsupported", use->instruction ? origin_place(walk->arena, use->instruction) : (Place){0},
                   "`%s` gets its value from code that runs at start-up, and a device runs none",
                   origin_name(walk->arena, *variable));
    origin_add_chain(diags, error, &reach, use->from, use->instruction);
    diag_help(diags, error, "make it `constexpr` or `constinit`, or pass it to the kernel");
  }
}

static void make_internal(LLVMValueRef symbol) {
  if (LLVMIsDeclaration(symbol))
    return;
  if (!is_local(symbol))
    LLVMSetLinkage(symbol, LLVMInternalLinkage);
  if (!LLVMIsAGlobalAlias(symbol)) {
    LLVMSetComdat(symbol, NULL);
    LLVMSetSection(symbol, "");
  }
}

void load_close(Walk *walk) {
  Device *device = walk->device;
  LLVMValueRef constructors = LLVMGetNamedGlobal(device->module, "llvm.global_ctors");
  if (constructors)
    check_constructors(walk, constructors);
  ValueSet kept = {0};
  EACH (entry, device->entries)
    graph_add(walk->arena, &kept, device_function(device, entry));
  /* A host may set a variable by its name. */
  EACH (variable, walk->variables)
    if (LLVMGetLinkage(*variable) == LLVMExternalLinkage &&
        (!LLVMIsGlobalConstant(*variable) || LLVMIsExternallyInitialized(*variable)))
      graph_add(walk->arena, &kept, *variable);
  EACH_GLOBAL (global, device->module)
    if (LLVMGetLinkage(global) == LLVMAppendingLinkage && !LLVMGetFirstUse(global))
      LLVMDeleteGlobal(global);
    else if (!graph_has(&kept, global))
      make_internal(global);
  EACH_FUNCTION (function, device->module)
    if (!graph_has(&kept, function))
      make_internal(function);
  /* Most devices have no aliases. */
  EACH_ALIAS (alias, device->module) {
    if (LLVMIsAGlobalValue(LLVMAliasGetAliasee(alias)))
      LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    make_internal(alias);
  }
}
