/* A module's symbols and metadata. Debug information has changed in most versions, and must be stripped before. */
#include "device/print/printer.h"
#include "llvm/bridge.h"
#include "llvm/origin.h"

#include <llvm-c/DebugInfo.h>

static void print_linkage(Printer *p, LLVMValueRef symbol) {
  static const char *const linkages[] = {[LLVMExternalLinkage] = "",
                                         [LLVMAvailableExternallyLinkage] = " available_externally",
                                         [LLVMLinkOnceAnyLinkage] = " linkonce",
                                         [LLVMLinkOnceODRLinkage] = " linkonce_odr",
                                         [LLVMWeakAnyLinkage] = " weak",
                                         [LLVMWeakODRLinkage] = " weak_odr",
                                         [LLVMAppendingLinkage] = " appending",
                                         [LLVMInternalLinkage] = " internal",
                                         [LLVMPrivateLinkage] = " private",
                                         [LLVMExternalWeakLinkage] = " extern_weak",
                                         [LLVMCommonLinkage] = " common"};
  static const char *const visibilities[] = {"", " hidden", " protected"};
  const bool is_only_declared =
      LLVMIsAGlobalVariable(symbol) && LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) == LLVMExternalLinkage;
  say(p, "%s%s", is_only_declared ? " external" : linkages[LLVMGetLinkage(symbol)],
      visibilities[LLVMGetVisibility(symbol)]);
}

static const char *unnamed_address(LLVMValueRef symbol) {
  static const char *const names[] = {"", " local_unnamed_addr", " unnamed_addr"};
  return names[LLVMGetUnnamedAddress(symbol)];
}

static void print_placement(Printer *p, LLVMValueRef symbol, const char *separator) {
  const char *section = LLVMGetSection(symbol);
  if (section && *section)
    say(p, "%s section %q", separator, bytes_of(section));
  if (LLVMGetAlignment(symbol))
    say(p, "%s align %u", separator, LLVMGetAlignment(symbol));
}

static void print_metadata_name(Printer *p, Bytes name) {
  say(p, "!");
  for (size_t i = 0; i < name.size; i++) {
    const char byte = name.data[i];
    const bool is_plain = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
    text_printf(p->out, is_plain || (byte && strchr(i ? "._-0123456789" : "._", byte)) ? "%c" : "\\%02X",
                (unsigned char)byte);
  }
}

/* Such as OpenCL's descriptions of a kernel. */
static void print_attachments(Printer *p, LLVMValueRef symbol, const char *separator) {
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(symbol, &count);
  for (unsigned i = 0; i < count; i++) {
    Bytes name = {0};
    name.data = bridge_metadata_name(p->device->context, LLVMValueMetadataEntriesGetKind(entries, i), &name.size);
    if (string_has_word("dbg prof type", arena_copy(&p->scratch, name.data, name.size)))
      continue;
    say(p, "%s ", separator);
    print_metadata_name(p, name);
    say(p, " %v", LLVMMetadataAsValue(p->device->context, LLVMValueMetadataEntriesGetMetadata(entries, i)));
  }
  LLVMDisposeValueMetadataEntries(entries);
}

static void print_variable(Printer *p, LLVMValueRef variable) {
  static const char *const modes[] = {"", " thread_local", " thread_local(localdynamic)", " thread_local(initialexec)",
                                      " thread_local(localexec)"};
  const unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(variable));
  say(p, "%s =", say_symbol(p, variable));
  print_linkage(p, variable);
  say(p, space ? "%s%s addrspace(%u)" : "%s%s", modes[LLVMGetThreadLocalMode(variable)], unnamed_address(variable),
      space);
  say(p, "%s %s %s", LLVMIsExternallyInitialized(variable) ? " externally_initialized" : "",
      LLVMIsGlobalConstant(variable) ? "constant" : "global", say_held(p, variable));
  say(p, LLVMIsDeclaration(variable) ? "" : " %v", LLVMGetInitializer(variable));
  print_placement(p, variable, ",");
  print_attachments(p, variable, ",");
  say(p, "\n");
}

static void print_alias(Printer *p, LLVMValueRef alias) {
  const char *held = say_held(p, alias), *pointer = say_pointer(p, held, LLVMTypeOf(alias));
  say(p, "%s =", say_symbol(p, alias));
  print_linkage(p, alias);
  say(p, p->is_typed ? " alias %s, %s bitcast (%o to %s)\n" : " alias %s, %s %v\n", held, pointer,
      LLVMAliasGetAliasee(alias), pointer);
}

/* The reader gives an intrinsic its own attributes. */
static void print_function(Printer *p, LLVMValueRef function) {
  const bool is_declared = LLVMIsDeclaration(function), is_plain = !string_starts(say_symbol(p, function), "@llvm.");
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  say(p, is_declared ? "\ndeclare" : "\ndefine");
  print_linkage(p, function);
  attributes_print_convention(p, LLVMGetFunctionCallConv(function));
  if (is_plain)
    attributes_print(p, function, LLVMAttributeReturnIndex);
  say(p, " %t %s(", LLVMGetReturnType(type), say_symbol(p, function));
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef param = LLVMGetParam(function, i);
    const char *pointee = say_pointee(p, function, i);
    say(p, i ? ", %s" : "%s", pointee ? say_pointer(p, pointee, LLVMTypeOf(param)) : say_type(p, LLVMTypeOf(param)));
    if (is_plain)
      attributes_print(p, function, i + 1);
    if (!is_declared && pointee)
      say(p, " %%.0.%u", i);
    else if (!is_declared)
      say(p, " %v", param);
  }
  say(p, "%s)%s",
      !LLVMIsFunctionVarArg(type) ? ""
      : LLVMCountParams(function) ? ", ..."
                                  : "...",
      unnamed_address(function));
  if (is_plain)
    attributes_print(p, function, MODULE_FUNCTION_INDEX);
  if (is_declared) {
    say(p, "\n");
    return;
  }
  print_placement(p, function, "");
  print_attachments(p, function, "");
  say(p, " {\n");
  instruction_print_all(p, function);
  say(p, "}\n");
}

/* Before LLVM 16, a module's flag could not ask for the least of the values that are linked, but only the greatest. */
static LLVMValueRef older_flag(Printer *p, LLVMValueRef flag) {
  enum { GREATEST = 7, LEAST = 8 };
  const Values parts = edit_node_operands(&p->scratch, flag);
  if (p->version >= 16 || LLVMConstIntGetZExtValue(parts.items[0]) != LEAST)
    return flag;
  parts.items[0] = LLVMConstInt(LLVMTypeOf(parts.items[0]), GREATEST, false);
  return edit_node(&p->scratch, p->device->context, parts);
}

static void print_named_metadata(Printer *p, LLVMNamedMDNodeRef named) {
  Bytes name = {0};
  name.data = LLVMGetNamedMetadataName(named, &name.size);
  const Values nodes = edit_named_nodes(&p->scratch, p->device->module, name.data);
  print_metadata_name(p, name);
  say(p, " = !{");
  EACH (node, nodes)
    say(p, node > nodes.items ? ", %v" : "%v",
        string_equal(name.data, "llvm.module.flags") ? older_flag(p, *node) : *node);
  say(p, "}\n");
}

static void print_node(Printer *p, unsigned number) {
  LLVMValueRef node = p->nodes.items[number];
  const Values operands = edit_node_operands(&p->scratch, node);
  say(p, "!%u = %s!{", number, bridge_is_distinct(LLVMValueAsMetadata(node)) ? "distinct " : "");
  EACH (operand, operands) {
    say(p, operand > operands.items ? ", " : "");
    if (*operand && LLVMIsAGlobalValue(*operand))
      say(p, "%s", say_typed_symbol(p, *operand));
    else
      say(p, !*operand ? "null" : LLVMIsConstant(*operand) ? "%o" : "%v", *operand);
  }
  say(p, "}\n");
}

/* Ends a symbol. False after an error. */
static bool check(Printer *p, LLVMValueRef symbol) {
  arena_free(&p->scratch);
  p->locals = (Table){0};
  p->next_local = 0;
  if (!p->refused)
    return true;
  const Place place = LLVMIsAFunction(symbol) ? origin_function_place(p->arena, symbol) : (Place){0};
  diag_error(p->device->job->diags, "unsupported", place, "`%s` has %s, which cannot be written for %s",
             origin_name(p->arena, symbol), p->refused, device_dialect_name(p->device))
      ->help = "do without it, or choose another version with --llvm";
  return false;
}

static bool print_symbols(Printer *p) {
  bool ok = true;
  EACH_GLOBAL (variable, p->device->module) {
    print_variable(p, variable);
    ok = ok && check(p, variable);
  }
  EACH_ALIAS (alias, p->device->module) {
    print_alias(p, alias);
    ok = ok && check(p, alias);
  }
  EACH_FUNCTION (function, p->device->module) {
    print_function(p, function);
    ok = ok && check(p, function);
  }
  return ok;
}

static void name_all(LLVMValueRef symbol, LLVMValueRef (*next)(LLVMValueRef)) {
  for (; symbol; symbol = next(symbol))
    if (!*module_name_of(symbol))
      edit_rename(symbol, "foible_unnamed");
}

bool print_module(Device *device, Bytes *text) {
  Arena *arena = device->job->arena;
  LLVMModuleRef module = device->module;
  Text body = {.arena = arena}, whole = {.arena = arena};
  Printer p = {.device = device,
               .arena = arena,
               .scratch = arena_make(arena->heap),
               .out = &body,
               .version = device->dialect,
               .is_typed = device->dialect < PRINT_FIRST_OPAQUE,
               .structs.arena = arena,
               .groups.arena = arena};
  attributes_begin(&p);
  name_all(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
  name_all(LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias);
  name_all(LLVMGetFirstFunction(module), LLVMGetNextFunction);
  if (!print_symbols(&p))
    return false;
  say(&p, "\n%s\n", text_string(&p.groups));
  for (LLVMNamedMDNodeRef named = LLVMGetFirstNamedMetadata(module); named; named = LLVMGetNextNamedMetadata(named))
    print_named_metadata(&p, named);
  for (unsigned number = 0; number < p.nodes.count; number++)
    print_node(&p, number);
  /* Only now are the structs known, and a type must be defined before its size is needed. */
  p.out = &whole;
  Bytes source = {0}, assembly = {0};
  source.data = LLVMGetSourceFileName(module, &source.size);
  assembly.data = LLVMGetModuleInlineAsm(module, &assembly.size);
  say(&p, "source_filename = %q\ntarget datalayout = %q\ntarget triple = %q\n", source,
      bytes_of(LLVMGetDataLayoutStr(module)), bytes_of(LLVMGetTarget(module)));
  say(&p, assembly.size ? "module asm %q\n" : "", assembly);
  say(&p, p.structs.size ? "\n%s\n" : "\n", text_string(&p.structs));
  text_add(&whole, body.data, body.size);
  arena_free(&p.scratch);
  *text = text_bytes(&whole);
  return true;
}
