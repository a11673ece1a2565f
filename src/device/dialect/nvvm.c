/* NVIDIA's generator in earlier versions of LLVM, and libNVVM, which is built on LLVM 7. */
#include "device/dialect/dialect.h"
#include "device/target/target.h"
#include "llvm/bridge.h"

#include <ctype.h>
#include <llvm-c/Target.h>
#include <stdlib.h>

static void annotate(const Device *device, LLVMValueRef function, const char *key, uint64_t value) {
  LLVMValueRef node = edit_node(device->job->arena, device->context,
                                VALUES(function, edit_text(device->context, key), device_i32(device, value)));
  LLVMAddNamedMetadataOperand(device->module, "nvvm.annotations", node);
}

static void annotate_kernels(Device *device) {
  /* An attribute; and its key, to which those with a value for each dimension add an x, y or z. */
  static const struct {
    const char *attribute, *key;
    bool has_dimensions;
  } bounds[] = {{"nvvm.maxntid", "maxntid", true},          {"nvvm.reqntid", "reqntid", true},
                {"nvvm.cluster_dim", "cluster_dim_", true}, {"nvvm.minctasm", "minctasm", false},
                {"nvvm.maxnreg", "maxnreg", false},         {"nvvm.maxclusterrank", "maxclusterrank", false}};
  Arena *arena = device->job->arena;
  EACH_FUNCTION (function, device->module) {
    if (!target_is_kernel(function))
      continue;
    annotate(device, function, "kernel", 1);
    for (size_t i = 0; i < COUNT(bounds); i++) {
      char *at = (char *)edit_get_string(arena, function, bounds[i].attribute);
      for (const char *axis = "xyz"; at && *at && *axis; axis++, at += *at == ',')
        annotate(device, function, arena_printf(arena, "%s%.*s", bounds[i].key, bounds[i].has_dimensions, axis),
                 strtoull(at, &at, 10));
    }
  }
}

static void make_identifier(Device *device, LLVMValueRef symbol) {
  char *name = arena_strdup(device->job->arena, module_name_of(symbol));
  for (char *at = name; *at; at++)
    *at = isalnum((unsigned char)*at) ? *at : '_';
  if (*name && string_equal(name, module_name_of(symbol)))
    return;
  /* LLVM would tell two apart with a dot. */
  const char *unique = isdigit((unsigned char)*name) ? "_" : name;
  for (unsigned i = 1;
       !*unique || LLVMGetNamedFunction(device->module, unique) || LLVMGetNamedGlobal(device->module, unique); i++)
    unique = arena_printf(device->job->arena, "_%s_%u", name, i);
  edit_rename(symbol, unique);
}

static void rename_locals(Device *device, LLVMValueRef symbol, LLVMValueRef (*next)(LLVMValueRef)) {
  for (; symbol; symbol = next(symbol))
    if (LLVMGetLinkage(symbol) == LLVMInternalLinkage || LLVMGetLinkage(symbol) == LLVMPrivateLinkage)
      make_identifier(device, symbol);
}

void nvvm_for_older(Device *device) {
  annotate_kernels(device);
  rename_locals(device, LLVMGetFirstFunction(device->module), LLVMGetNextFunction);
  rename_locals(device, LLVMGetFirstGlobal(device->module), LLVMGetNextGlobal);
}

static LLVMValueRef call_assembly(Device *device, const char *text, const char *constraints, Values operands) {
  LLVMTypeRef type = edit_function_type(device->job->arena, LLVMTypeOf(operands.items[0]), operands);
  LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), false, false,
                                           LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(device->builder, type, assembly, operands.items, (unsigned)operands.count, "");
}

static LLVMTypeRef bits_like(const Device *device, LLVMTypeRef type) {
  return LLVMIntTypeInContext(device->context,
                              (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(device->module), type));
}

/* There is no `freeze`. But what the optimiser cannot see through is some one value, whatever went in. */
static LLVMValueRef hide(Device *device, LLVMValueRef value) {
  enum { WORD = 32 };
  LLVMBuilderRef b = device->builder;
  LLVMTypeRef type = LLVMTypeOf(value);
  if (edit_element_count(type) || !LLVMTypeIsSized(type) || edit_width(bits_like(device, type)) > 2 * WORD) {
    LLVMValueRef slot = edit_alloca(b, type);
    LLVMSetVolatile(LLVMBuildStore(b, value, slot), true);
    LLVMValueRef loaded = LLVMBuildLoad2(b, type, slot, "");
    LLVMSetVolatile(loaded, true);
    return loaded;
  }
  LLVMTypeRef bits = bits_like(device, type);
  const bool is_long = edit_width(bits) > WORD;
  LLVMValueRef word = LLVMBuildCast(b, edit_is_pointer(type) ? LLVMPtrToInt : LLVMBitCast, value, bits, "");
  word = LLVMBuildZExt(b, word, LLVMIntTypeInContext(device->context, WORD << is_long), "");
  word =
      call_assembly(device, is_long ? "mov.b64 $0, $1;" : "mov.b32 $0, $1;", is_long ? "=l,l" : "=r,r", VALUES(word));
  return LLVMBuildCast(b, edit_is_pointer(type) ? LLVMIntToPtr : LLVMBitCast, LLVMBuildTrunc(b, word, bits, ""), type,
                       "");
}

static LLVMValueRef negate(Device *device, LLVMValueRef x) {
  LLVMBuilderRef b = device->builder;
  LLVMTypeRef type = LLVMTypeOf(x), bits = bits_like(device, type);
  LLVMValueRef signs = LLVMConstBitCast(LLVMBuildFNeg(b, LLVMConstNull(type), ""), bits);
  return LLVMBuildBitCast(b, LLVMBuildXor(b, LLVMBuildBitCast(b, x, bits, ""), signs, ""), type, "");
}

/* By default it fuses any product with a sum, but for one that names its rounding. */
static LLVMValueRef multiply(Device *device, LLVMValueRef x, LLVMValueRef y) {
  LLVMBuilderRef b = device->builder;
  LLVMTypeRef type = LLVMTypeOf(x);
  if (edit_element_count(type)) {
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < edit_element_count(type); i++) {
      LLVMValueRef lane = device_i32(device, i), first = LLVMBuildExtractElement(b, x, lane, "");
      whole =
          LLVMBuildInsertElement(b, whole, multiply(device, first, LLVMBuildExtractElement(b, y, lane, "")), lane, "");
    }
    return whole;
  }
  if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
    return device_call_intrinsic(device, "llvm.nvvm.mul.rn.d", type, VALUES(x, y));
  /* The product of two halves is exact in a float. */
  LLVMTypeRef single = LLVMFloatTypeInContext(device->context);
  x = LLVMBuildFPCast(b, x, single, "");
  y = LLVMBuildFPCast(b, y, single, "");
  return LLVMBuildFPCast(b, device_call_intrinsic(device, "llvm.nvvm.mul.rn.f", single, VALUES(x, y)), type, "");
}

static void rewrite(Device *device, LLVMValueRef at) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  if (opcode == LLVMCall)
    LLVMSetInstructionCallConv(at, LLVMCCallConv);
  const bool must_round = opcode == LLVMFMul && !(LLVMGetFastMathFlags(at) & LLVMFastMathAllowContract);
  if (opcode != LLVMFreeze && opcode != LLVMFNeg && !must_round)
    return;
  edit_before(device->builder, at);
  LLVMValueRef x = LLVMGetOperand(at, 0);
  edit_replace(at, must_round ? multiply(device, x, LLVMGetOperand(at, 1))
                              : (opcode == LLVMFreeze ? hide : negate)(device, x));
}

void nvvm_adapt(Device *device) {
  EACH_FUNCTION (function, device->module) {
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    LLVMSetAlignment(function, 0);
    EACH_INSTRUCTION (at, function)
      rewrite(device, at);
  }
  bridge_drop_flags(device->module);
  if (!LLVMGetNamedMetadataNumOperands(device->module, "nvvmir.version"))
    LLVMAddNamedMetadataOperand(
        device->module, "nvvmir.version",
        edit_node(device->job->arena, device->context, VALUES(device_i32(device, 2), device_i32(device, 0))));
}
