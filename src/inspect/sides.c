#include "inspect/sides.h"

#include "body/body.h"
#include "check/claim.h"
#include "prove/execute/real_text.h"

const char *const sides_names[] = {"host", "device", "assume"};

Lowered sides_lower(const Inspection *inspection, const Check *check, Part part, LowerOptions options) {
  static LLVMValueRef (*const lower[])(Lowering *, const Quirk *) = {lower_host, lower_device, lower_assume};
  Job *job = inspection->job;
  Lowered lowered = {.module = LLVMModuleCreateWithNameInContext(check->quirk->name, module_context(job))};
  LLVMSetDataLayout(lowered.module, PROOF_LAYOUT);
  memcpy(options.spaces, check->selection->backend->spaces, sizeof options.spaces);
  lowered.lowering = lower_begin(job, inspection->program, check->selection, lowered.module, options);
  lowered.function = lower[part](lowered.lowering, check->quirk);
  if (lowered.function) {
    const char *name = arena_printf(job->arena, "foible.%s", sides_names[part]);
    LLVMSetLinkage(lowered.function, LLVMExternalLinkage);
    LLVMSetValueName2(lowered.function, name, strlen(name));
  }
  return lowered;
}

const char *sides_param_name(Arena *arena, const Check *check, size_t index) {
  const Impl *sides[] = {check->quirk->host, select_device(check->quirk, check->selection->backend)};
  for (size_t i = 0; i < COUNT(sides); i++) {
    const Function *function = sides[i] ? sides[i]->typed : NULL;
    if (function && !function->failed && !string_equal(function->locals.items[index]->name, "_"))
      return function->locals.items[index]->name;
  }
  return arena_printf(arena, "arg%zu", index + 1);
}

void sides_split(Arena *arena, LLVMBuilderRef builder, Piece whole, Pieces *pieces) {
  const Type *type = whole.type;
  if (type->kind != TYPE_STRUCT && !type->length) {
    if (type == &type_bool && LLVMGetIntTypeWidth(LLVMTypeOf(whole.value)) > 1)
      whole.value = LLVMBuildIsNotNull(builder, whole.value, "");
    PUSH(arena, *pieces, whole);
    return;
  }
  for (size_t i = 0; i < type->length + type->fields.count; i++) {
    const Field *field = type->length ? NULL : &type->fields.items[i];
    const char *path = !field        ? arena_printf(arena, "%s[%zu]", whole.path, i)
                       : field->name ? arena_printf(arena, "%s.%s", whole.path, field->name)
                                     : arena_printf(arena, "%s %zu", whole.path, i + 1);
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetValueContext(whole.value)), i, false);
    LLVMValueRef member = type->lane ? LLVMBuildExtractElement(builder, whole.value, index, "")
                                     : LLVMBuildExtractValue(builder, whole.value, (unsigned)i, "");
    const Type *item = type->lane ? type->lane : type->element;
    sides_split(arena, builder, (Piece){path, field ? field->type : item, member}, pieces);
  }
}

NumberFormat sides_format(const Type *type) {
  return (NumberFormat){type == &type_bool ? 1 : type->bits, type->kind == TYPE_FLOAT, !type->is_signed,
                        type == &type_bf16};
}

static Uint128 sign_bit(const Type *type) { return (Uint128)1 << (type->bits - 1); }

bool sides_parse(const Type *type, const char *text, Uint128 *bits) {
  const bool least = string_equal(text, "min");
  if ((!least && !string_equal(text, "max")) || type == &type_bool)
    return evaluate_parse(sides_format(type), text, bits);
  const Uint128 sign = sign_bit(type);
  if (type->kind == TYPE_FLOAT)
    *bits = real_to_stored(real_infinity(real_format_of(type)) - 1, real_format_of(type)) | (least ? sign : 0);
  else if (type->is_signed)
    *bits = least ? sign : sign - 1;
  else
    *bits = least ? 0 : sign | (sign - 1);
  return true;
}

const char *sides_spell(Arena *arena, const Type *type, Uint128 bits) {
  const char *decimal = evaluate_decimal(arena, sides_format(type), bits);
  return type == &type_bool
             ? decimal
             : arena_printf(arena, "%s (%s)", decimal, evaluate_hexadecimal(arena, sides_format(type), bits));
}

const char *sides_failure(Arena *arena, const Evaluation *evaluation) {
  static const char *const starts[] = {[EVALUATION_THROWS] = "throws ",
                                       [EVALUATION_UNDEFINED] = "is undefined: it ",
                                       [EVALUATION_UNKNOWN] = "cannot be run here: it "};
  if (evaluation->kind == EVALUATION_ENDLESS)
    return "does not end within its fuel";
  return arena_printf(arena, "%s%s", starts[evaluation->kind], evaluation->text ? evaluation->text : "is not modelled");
}

uint64_t sides_distance(const Type *type, Uint128 a, Uint128 b) {
  const unsigned format = real_format_of(type);
  const Uint128 sign = type->kind == TYPE_FLOAT ? bits_sign(format) : sign_bit(type);
  if (type->kind == TYPE_FLOAT) {
    a = real_from_stored(a, format);
    b = real_from_stored(b, format);
    const bool is_nan[] = {real_is_nan(a, format), real_is_nan(b, format)};
    if (is_nan[0] || is_nan[1])
      return is_nan[0] == is_nan[1] ? 0 : UINT64_MAX;
    a = a & sign ? sign - (a & ~sign) : sign + a;
    b = b & sign ? sign - (b & ~sign) : sign + b;
  } else if (type->is_signed) {
    a ^= sign;
    b ^= sign;
  }
  const Uint128 distance = (a > b ? a - b : b - a) >> (type == &type_bf16);
  return distance < UINT64_MAX ? (uint64_t)distance : UINT64_MAX - 1;
}
