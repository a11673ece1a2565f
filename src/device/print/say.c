/* Types, names and constants. */
#include "device/print/printer.h"
#include "llvm/bridge.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>

static void put_quoted(Text *out, Bytes bytes) {
  text_puts(out, "\"");
  for (size_t i = 0; i < bytes.size; i++) {
    const unsigned char byte = (unsigned char)bytes.data[i];
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
      text_printf(out, "\\%02X", byte);
    else
      text_add(out, &byte, 1);
  }
  text_puts(out, "\"");
}

static void put_number(Text *out, uint64_t number) {
  char digits[24], *at = digits + sizeof digits;
  do
    *--at = (char)('0' + number % 10);
  while (number /= 10);
  text_add(out, at, (size_t)(digits + sizeof digits - at));
}

static void put_name(Text *out, Bytes name) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  if (strspn(name.data, plain) == name.size && !isdigit((unsigned char)name.data[0]))
    text_add(out, name.data, name.size);
  else
    put_quoted(out, name);
}

/* ---- Types ---- */

static const char *address_space(Arena *arena, LLVMTypeRef pointer) {
  const unsigned space = LLVMGetPointerAddressSpace(pointer);
  return space ? arena_printf(arena, " addrspace(%u)", space) : "";
}

const char *say_pointer(Printer *p, const char *pointee, LLVMTypeRef like) {
  if (!p->is_typed)
    return say_type(p, like);
  if (edit_is_pointer(like))
    return say_string(p, "%s%s*", pointee, address_space(&p->scratch, like));
  return say_string(p, "<%u x %s>", LLVMGetVectorSize(like), say_pointer(p, pointee, LLVMGetElementType(like)));
}

static const char *struct_type(Printer *p, LLVMTypeRef type) {
  Text body = {.arena = p->arena}, name = {.arena = p->arena};
  const unsigned count = LLVMIsOpaqueStruct(type) ? 0 : LLVMCountStructElementTypes(type);
  text_puts(&body, LLVMIsPackedStruct(type) ? "<{" : "{");
  for (unsigned i = 0; i < count; i++)
    text_printf(&body, "%s %s", i ? "," : "", say_type(p, LLVMStructGetTypeAtIndex(type, i)));
  text_puts(&body, LLVMIsPackedStruct(type) ? " }>" : " }");
  if (LLVMIsLiteralStruct(type))
    return body.data;
  const char *given = LLVMGetStructName(type);
  text_puts(&name, "%");
  put_name(&name, bytes_of(given ? given : arena_printf(p->arena, "foible.type.%zu", p->structs.size)));
  text_printf(&p->structs, "%s = type %s\n", name.data, LLVMIsOpaqueStruct(type) ? "opaque" : body.data);
  return name.data;
}

static const char *make_type(Printer *p, LLVMTypeRef type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  switch (kind) {
  case LLVMPointerTypeKind:
    return arena_printf(p->arena, p->is_typed ? "i8%s*" : "ptr%s", address_space(p->arena, type));
  case LLVMArrayTypeKind:
    return arena_printf(p->arena, "[%llu x %s]", (unsigned long long)LLVMGetArrayLength2(type),
                        say_type(p, LLVMGetElementType(type)));
  case LLVMVectorTypeKind:
    return arena_printf(p->arena, "<%u x %s>", LLVMGetVectorSize(type), say_type(p, LLVMGetElementType(type)));
  case LLVMStructTypeKind:
    return struct_type(p, type);
  default: {
    const char *text = module_take_string(p->arena, LLVMPrintTypeToString(type));
    if ((kind == LLVMTargetExtTypeKind && p->is_typed) || (kind == LLVMBFloatTypeKind && p->version == DIALECT_NVVM))
      p->refused = arena_printf(p->arena, "the type %s", text);
    return text;
  }
  }
}

const char *say_type(Printer *p, LLVMTypeRef type) {
  const char *text = table_get_at(&p->types, type);
  if (!text)
    table_put_at(p->arena, &p->types, type, (void *)(text = make_type(p, type)));
  return text;
}

const char *say_pointee(Printer *p, LLVMValueRef holder, unsigned index) {
  static const char *const typed[] = {"byval", "sret", "byref", "inalloca", "elementtype"};
  const bool is_function = LLVMIsAFunction(holder);
  const unsigned count =
      (is_function ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(holder, index + 1);
  for (size_t i = 0; p->is_typed && count && i < COUNT(typed); i++) {
    const unsigned kind = LLVMGetEnumAttributeKindForName(typed[i], strlen(typed[i]));
    LLVMAttributeRef found =
        (is_function ? LLVMGetEnumAttributeAtIndex : LLVMGetCallSiteEnumAttribute)(holder, index + 1, kind);
    if (found)
      return say_type(p, LLVMGetTypeAttributeValue(found));
  }
  if (!is_function) {
    LLVMValueRef callee = module_callee(holder);
    const bool fits = callee && LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(holder);
    return fits && index < LLVMCountParams(callee) ? say_pointee(p, callee, index) : NULL;
  }
  LLVMAttributeRef hint = p->is_typed && count
                              ? LLVMGetStringAttributeAtIndex(holder, index + 1, DEVICE_POINTEE, strlen(DEVICE_POINTEE))
                              : NULL;
  return hint ? LLVMGetStringAttributeValue(hint, &(unsigned){0}) : NULL;
}

const char *say_signature(Printer *p, LLVMValueRef holder) {
  LLVMTypeRef type = LLVMIsAFunction(holder) ? LLVMGlobalGetValueType(holder) : LLVMGetCalledFunctionType(holder);
  const unsigned count = LLVMCountParamTypes(type);
  LLVMTypeRef *params = NEW_ARRAY(&p->scratch, LLVMTypeRef, count);
  LLVMGetParamTypes(type, params);
  Text text = {.arena = &p->scratch};
  text_puts(&text, say_type(p, LLVMGetReturnType(type)));
  text_puts(&text, " (");
  for (unsigned i = 0; i < count; i++) {
    const char *pointee = edit_is_pointer(params[i]) ? say_pointee(p, holder, i) : NULL;
    text_puts(&text, i ? ", " : "");
    text_puts(&text, pointee ? say_pointer(p, pointee, params[i]) : say_type(p, params[i]));
  }
  text_puts(&text, !LLVMIsFunctionVarArg(type) ? ")" : count ? ", ...)" : "...)");
  return text.data;
}

LLVMTypeRef say_stepped_type(LLVMValueRef step) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(step);
  for (unsigned i = 2; i <= LLVMGetNumIndices(step); i++) {
    LLVMValueRef index = LLVMGetOperand(step, i);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
      type = LLVMGetElementType(type);
    else /* a vector of indices into a struct has one value */
      type = LLVMStructGetTypeAtIndex(type,
                                      (unsigned)LLVMConstIntGetZExtValue(
                                          edit_width(LLVMTypeOf(index)) ? index : LLVMGetAggregateElement(index, 0)));
  }
  return type;
}

/* ---- Names ---- */

/* An intrinsic's name has the types of its pointers: "p1" or "v4p0" is then "p1i8" or "v4p0i8". */
static const char *with_pointees(Arena *arena, const char *name) {
  Text text = {.arena = arena};
  for (size_t length = 0; *name; name += length) {
    length = 1 + strcspn(name + 1, ".");
    text_add(&text, name, length);
    const char *at = name[1] == 'v' ? name + 2 + strspn(name + 2, "0123456789") : name + 1;
    if (at[0] == 'p' && isdigit((unsigned char)at[1]) && at + 1 + strspn(at + 1, "0123456789") == name + length)
      text_puts(&text, "i8");
  }
  return text.data;
}

const char *say_symbol(Printer *p, LLVMValueRef symbol) {
  const char *known = table_get_at(&p->symbols, symbol);
  if (known)
    return known;
  Bytes name = {0};
  name.data = LLVMGetValueName2(symbol, &name.size);
  if (string_starts(name.data, MARKER_SPELLED_AS))
    name = bytes_of(name.data + strlen(MARKER_SPELLED_AS));
  if (p->is_typed && LLVMIsAFunction(symbol) && string_starts(name.data, "llvm."))
    name = bytes_of(with_pointees(p->arena, name.data));
  Text text = {.arena = p->arena};
  text_puts(&text, "@");
  put_name(&text, name);
  table_put_at(p->arena, &p->symbols, symbol, text.data);
  return text.data;
}

const char *say_held(Printer *p, LLVMValueRef symbol) {
  if (LLVMGetTypeKind(LLVMGlobalGetValueType(symbol)) != LLVMFunctionTypeKind)
    return say_type(p, LLVMGlobalGetValueType(symbol));
  if (!LLVMIsAFunction(symbol))
    return "i8";
  const char *text = table_get_at(&p->signatures, symbol);
  if (!text)
    table_put_at(p->arena, &p->signatures, symbol, (void *)(text = arena_strdup(p->arena, say_signature(p, symbol))));
  return text;
}

const char *say_typed_symbol(Printer *p, LLVMValueRef symbol) {
  return say_string(p, "%s %s", say_pointer(p, say_held(p, symbol), LLVMTypeOf(symbol)), say_symbol(p, symbol));
}

/* Earlier parsers want numbers without a gap, which the casts would spoil. So a value without a name gets a dot and a
 * number, as does one whose name looks like that. */
static void put_local(Printer *p, LLVMValueRef value) {
  Bytes name = {0};
  name.data = LLVMGetValueName2(value, &name.size);
  if (name.size && !(name.data[0] == '.' && isdigit((unsigned char)name.data[1]))) {
    put_name(p->out, name);
    return;
  }
  void **number = table_slot(&p->scratch, &p->locals, (Bytes){(const char *)&value, sizeof value});
  if (!*number)
    *number = (void *)(uintptr_t)++p->next_local;
  text_puts(p->out, ".");
  put_number(p->out, (uintptr_t)*number);
}

unsigned say_node(Printer *p, LLVMValueRef node) {
  if (!table_get_at(&p->node_numbers, node)) {
    PUSH(p->arena, p->nodes, node);
    table_put_at(p->arena, &p->node_numbers, node, (void *)p->nodes.count);
  }
  return (unsigned)(uintptr_t)table_get_at(&p->node_numbers, node) - 1;
}

/* ---- Values ---- */

const char *say_opcode(Printer *p, LLVMOpcode opcode) {
  static const char *const names[] = {[LLVMFNeg] = "fneg",
                                      [LLVMAdd] = "add",
                                      [LLVMFAdd] = "fadd",
                                      [LLVMSub] = "sub",
                                      [LLVMFSub] = "fsub",
                                      [LLVMMul] = "mul",
                                      [LLVMFMul] = "fmul",
                                      [LLVMUDiv] = "udiv",
                                      [LLVMSDiv] = "sdiv",
                                      [LLVMFDiv] = "fdiv",
                                      [LLVMURem] = "urem",
                                      [LLVMSRem] = "srem",
                                      [LLVMFRem] = "frem",
                                      [LLVMShl] = "shl",
                                      [LLVMLShr] = "lshr",
                                      [LLVMAShr] = "ashr",
                                      [LLVMAnd] = "and",
                                      [LLVMOr] = "or",
                                      [LLVMXor] = "xor",
                                      [LLVMTrunc] = "trunc",
                                      [LLVMZExt] = "zext",
                                      [LLVMSExt] = "sext",
                                      [LLVMFPToUI] = "fptoui",
                                      [LLVMFPToSI] = "fptosi",
                                      [LLVMUIToFP] = "uitofp",
                                      [LLVMSIToFP] = "sitofp",
                                      [LLVMFPTrunc] = "fptrunc",
                                      [LLVMFPExt] = "fpext",
                                      [LLVMPtrToInt] = "ptrtoint",
                                      [LLVMPtrToAddr] = "ptrtoint",
                                      [LLVMIntToPtr] = "inttoptr",
                                      [LLVMBitCast] = "bitcast",
                                      [LLVMAddrSpaceCast] = "addrspacecast",
                                      [LLVMSelect] = "select",
                                      [LLVMExtractElement] = "extractelement",
                                      [LLVMInsertElement] = "insertelement",
                                      [LLVMFreeze] = "freeze",
                                      [LLVMUnreachable] = "unreachable"};
  if (opcode < COUNT(names) && names[opcode])
    return names[opcode];
  p->refused = opcode == LLVMCallBr       ? "assembly that jumps"
               : opcode == LLVMIndirectBr ? "a computed goto"
                                          : "code that unwinds";
  return "";
}

static void put_operands(Printer *p, LLVMValueRef user, int first) {
  for (int i = first; i < LLVMGetNumOperands(user); i++)
    say(p, i ? ", %o" : "%o", LLVMGetOperand(user, (unsigned)i));
}

static void put_step(Printer *p, LLVMValueRef step) {
  LLVMValueRef base = LLVMGetOperand(step, 0);
  const char *source = say_type(p, LLVMGetGEPSourceElementType(step));
  if (p->is_typed)
    say(p, "bitcast (%s ", say_pointer(p, say_type(p, say_stepped_type(step)), LLVMTypeOf(step)));
  say(p, "getelementptr %s(%s, ", LLVMIsInBounds(step) ? "inbounds " : "", source);
  const char *pointer = say_pointer(p, source, LLVMTypeOf(base));
  say(p, p->is_typed ? "%s bitcast (%o to %s)" : "%s %v", pointer, base, pointer);
  put_operands(p, step, 1);
  say(p, p->is_typed ? ") to %t)" : ")", LLVMTypeOf(step));
}

static void put_expression(Printer *p, LLVMValueRef expression) {
  const LLVMOpcode opcode = LLVMGetConstOpcode(expression);
  if (opcode == LLVMGetElementPtr) {
    put_step(p, expression);
    return;
  }
  say(p, "%s (", say_opcode(p, opcode));
  put_operands(p, expression, 0);
  say(p, LLVMGetNumOperands(expression) == 1 ? " to %t)" : ")", LLVMTypeOf(expression));
}

static void put_aggregate(Printer *p, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value)) {
    Bytes bytes = {0};
    bytes.data = LLVMGetAsString(value, &bytes.size);
    say(p, "c%q", bytes);
    return;
  }
  const bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind,
             is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
  const bool is_packed = is_struct && LLVMIsPackedStruct(type);
  say(p, is_packed ? "<{ " : is_struct ? "{ " : is_array ? "[" : "<");
  for (unsigned i = 0; i < edit_element_count(type); i++)
    say(p, i ? ", %o" : "%o", LLVMGetAggregateElement(value, i));
  say(p, is_packed ? " }>" : is_struct ? " }" : is_array ? "]" : ">");
}

static void put_scalar(Printer *p, LLVMValueRef value) {
  const unsigned width = LLVMIsAConstantInt(value) ? edit_width(LLVMTypeOf(value)) : 0;
  if (width == 1) {
    say(p, LLVMIsNull(value) ? "false" : "true");
  } else if (width && width <= 64) {
    const int64_t number = LLVMConstIntGetSExtValue(value);
    say(p, number < 0 ? "-" : "");
    put_number(p->out, number < 0 ? -(uint64_t)number : (uint64_t)number);
  } else if (width || LLVMIsAConstantFP(value)) {
    say(p, "%s", strchr(module_take_string(&p->scratch, LLVMPrintValueToString(value)), ' ') + 1);
  } else {
    p->refused = module_take_string(p->arena, LLVMPrintValueToString(value));
  }
}

static void put_metadata(Printer *p, LLVMValueRef value) {
  if (!LLVMIsAMDString(value)) {
    say(p, "!%u", say_node(p, value));
    return;
  }
  unsigned size = 0;
  const char *text = LLVMGetMDString(value, &size);
  say(p, "!%q", (Bytes){text, size});
}

static void put_assembly(Printer *p, LLVMValueRef assembly) {
  Bytes text = {0}, constraints = {0};
  text.data = LLVMGetInlineAsmAsmString(assembly, &text.size);
  constraints.data = LLVMGetInlineAsmConstraintString(assembly, &constraints.size);
  say(p, "asm %s%s%s%q, %q", LLVMGetInlineAsmHasSideEffects(assembly) ? "sideeffect " : "",
      LLVMGetInlineAsmNeedsAlignedStack(assembly) ? "alignstack " : "",
      LLVMGetInlineAsmDialect(assembly) == LLVMInlineAsmDialectIntel ? "inteldialect " : "", text, constraints);
}

static void put_value(Printer *p, LLVMValueRef value) {
  switch (LLVMGetValueKind(value)) {
  case LLVMArgumentValueKind:
  case LLVMBasicBlockValueKind:
  case LLVMInstructionValueKind:
    text_puts(p->out, "%");
    put_local(p, value);
    break;
  case LLVMFunctionValueKind:
  case LLVMGlobalAliasValueKind:
  case LLVMGlobalVariableValueKind:
    if (p->is_typed)
      say(p, "bitcast (%s to %t)", say_typed_symbol(p, value), LLVMTypeOf(value));
    else
      say(p, "%s", say_symbol(p, value));
    break;
  case LLVMPoisonValueValueKind:
  case LLVMUndefValueValueKind:
    say(p, LLVMIsPoison(value) && p->version != DIALECT_NVVM ? "poison" : "undef");
    break;
  case LLVMConstantPointerNullValueKind:
    say(p, "null");
    break;
  case LLVMConstantAggregateZeroValueKind:
    say(p, "zeroinitializer");
    break;
  case LLVMConstantExprValueKind:
    put_expression(p, value);
    break;
  case LLVMMetadataAsValueValueKind:
    put_metadata(p, value);
    break;
  case LLVMInlineAsmValueKind:
    put_assembly(p, value);
    break;
  default:
    (edit_element_count(LLVMTypeOf(value)) ? put_aggregate : put_scalar)(p, value);
  }
}

static void say_list(Printer *p, const char *format, va_list *args) {
  for (;; format += 2) {
    const size_t plain = strcspn(format, "%");
    text_add(p->out, format, plain);
    format += plain;
    if (!*format)
      return;
    if (format[1] == 's') {
      text_puts(p->out, va_arg(*args, const char *));
    } else if (format[1] == 'u') {
      put_number(p->out, va_arg(*args, unsigned));
    } else if (format[1] == 'q') {
      put_quoted(p->out, va_arg(*args, Bytes));
    } else if (format[1] == 't') {
      text_puts(p->out, say_type(p, va_arg(*args, LLVMTypeRef)));
    } else if (format[1] == '%') {
      text_puts(p->out, "%");
    } else {
      LLVMValueRef value = va_arg(*args, LLVMValueRef);
      if (format[1] == 'o')
        say(p, "%t ", LLVMTypeOf(value));
      put_value(p, value);
    }
  }
}

void say(Printer *p, const char *format, ...) {
  va_list args;
  va_start(args, format);
  say_list(p, format, &args);
  va_end(args);
}

const char *say_string(Printer *p, const char *format, ...) {
  Text text = {.arena = &p->scratch}, *out = p->out;
  p->out = &text;
  va_list args;
  va_start(args, format);
  say_list(p, format, &args);
  va_end(args);
  p->out = out;
  return text_string(&text);
}
