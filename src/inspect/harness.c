/* Reads the values of a call, and builds the function that makes it.
 *
 *   value  ::= [TYPE '='] number | '{' value... '}' | buffer | 'null' | the text of a cstring
 *   buffer ::= '[' value... ']' | TYPE '[]=' value... | TYPE '[' length ']'
 *
 * Braces and commas are for the eye: a struct or a vector takes as many values as it has numbers. */
#include "inspect/sides.h"

#include <stdlib.h>

enum { MOST_PIECES = 4096 };

typedef struct {
  const char *name;
  const Type *element;
  LLVMValueRef start;
  size_t length;
} Buffer;

typedef struct {
  Arena *arena;
  const Lowering *lowering;
  LLVMBuilderRef builder;
  Strings tokens;
  size_t next, numbers;
  VEC(Buffer) buffers;
  Text spelled; /* the value so far */
  const char *problem;
} Reader;

static void add_tokens(Arena *arena, const char *word, Strings *tokens) {
  const char *list = strstr(word, "[]=");
  for (const char *at = list ? arena_printf(arena, "%.*s=[%s]", (int)(list - word), word, list + 3) : word; *at;) {
    size_t length = strcspn(at, "{}[],= ");
    if (at[length] == '[' && length && at[length + 1] != ']') /* TYPE[length] */
      length += strcspn(at + length, "]");
    length += at[length] == '=' || (!length && strchr("[]", *at));
    if (length)
      PUSH(arena, *tokens, arena_copy(arena, at, length));
    at += length ? length + (at[length] == ']' && memchr(at + 1, '[', length - 1)) : 1;
  }
}

static const char *peek(const Reader *reader) {
  return reader->next < reader->tokens.count && !reader->problem ? reader->tokens.items[reader->next] : NULL;
}

static bool accept(Reader *reader, const char *token) {
  const bool found = string_equal(peek(reader), token);
  reader->next += found;
  return found;
}

static void expected(Reader *reader, const char *name, const char *what) {
  if (!reader->problem)
    reader->problem = peek(reader) ? arena_printf(reader->arena, "`%s` takes %s, not `%s`", name, what, peek(reader))
                                   : arena_printf(reader->arena, "`%s` needs %s", name, what);
}

static void skip_type(Reader *reader, const Type *type) {
  accept(reader, arena_printf(reader->arena, "%s=", type->name));
}

static LLVMValueRef read_number(Reader *reader, const char *name, const Type *type, LLVMTypeRef lowered) {
  Uint128 bits = 0;
  skip_type(reader, type);
  if (!peek(reader) || !sides_parse(type, peek(reader), &bits))
    expected(reader, name, arena_printf(reader->arena, "a value of type %s", type->name));
  reader->next += !reader->problem;
  text_puts(&reader->spelled, reader->spelled.size ? evaluate_decimal(reader->arena, sides_format(type), bits)
                                                   : sides_spell(reader->arena, type, bits));
  const uint64_t words[] = {(uint64_t)bits, (uint64_t)(bits >> 64)};
  LLVMTypeRef integer =
      type->kind == TYPE_FLOAT ? LLVMIntTypeInContext(LLVMGetTypeContext(lowered), type->bits) : lowered;
  return LLVMConstBitCast(LLVMConstIntOfArbitraryPrecision(integer, COUNT(words), words), lowered);
}

static LLVMTypeRef stored_type(const Reader *reader, const Type *type) {
  LLVMTypeRef scalar = lower_type(reader->lowering, type_scalar(type) == &type_bool ? &type_u8 : type_scalar(type));
  return type->lane ? LLVMVectorType(scalar, (unsigned)type->length) : scalar;
}

static LLVMValueRef element_address(const Reader *reader, const Buffer *buffer, size_t index) {
  LLVMTypeRef type = stored_type(reader, buffer->element);
  LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(type)), index, false);
  return LLVMBuildGEP2(reader->builder, type, buffer->start, &offset, 1, "");
}

static LLVMValueRef read_value(Reader *reader, const char *name, const Type *type, LLVMTypeRef lowered);

typedef VEC(LLVMValueRef) Elements;

static Elements read_elements(Reader *reader, const char *name, const Type *element) {
  Elements elements = {0};
  LLVMTypeRef stored = stored_type(reader, element);
  const char *zeros = arena_printf(reader->arena, "%s[", element->name);
  if (peek(reader) && string_starts(peek(reader), zeros)) {
    const char *digits = peek(reader) + strlen(zeros);
    char *end = NULL;
    const size_t length = strtoul(digits, &end, 10);
    if (end == digits || *end)
      expected(reader, name, arena_printf(reader->arena, "a whole number of zeros, as in %s8]", zeros));
    reader->next++;
    for (size_t i = 0; i < length && i <= MOST_PIECES; i++)
      PUSH(reader->arena, elements, LLVMConstNull(stored));
    text_printf(&reader->spelled, "%zu zeros", length);
    return elements;
  }
  skip_type(reader, element);
  if (!accept(reader, "["))
    expected(reader, name, arena_printf(reader->arena, "a buffer, as in [1, 2] or %s8]", zeros));
  text_puts(&reader->spelled, "[");
  while (!reader->problem && !accept(reader, "]")) {
    text_puts(&reader->spelled, elements.count ? ", " : "");
    PUSH(reader->arena, elements, read_value(reader, name, element, stored));
  }
  text_puts(&reader->spelled, "]");
  return elements;
}

static LLVMValueRef read_buffer(Reader *reader, const char *name, const Type *element) {
  const Elements elements = read_elements(reader, name, element);
  reader->numbers += elements.count * element->size;
  if (reader->numbers > MOST_PIECES && !reader->problem)
    reader->problem = arena_printf(reader->arena, "buffers may hold %d bytes in all", MOST_PIECES);
  const Buffer buffer = {
      name, element, LLVMBuildAlloca(reader->builder, LLVMArrayType2(stored_type(reader, element), elements.count), ""),
      elements.count};
  for (size_t i = 0; i < elements.count; i++)
    LLVMBuildStore(reader->builder, elements.items[i], element_address(reader, &buffer, i));
  PUSH(reader->arena, reader->buffers, buffer);
  return buffer.start;
}

static LLVMValueRef read_value(Reader *reader, const char *name, const Type *type, LLVMTypeRef lowered) {
  if (type->kind == TYPE_BOOL || type->kind == TYPE_INT || type->kind == TYPE_FLOAT)
    return read_number(reader, name, type, lowered);
  LLVMValueRef value = LLVMConstNull(lowered);
  if (type->kind == TYPE_POINTER || type->kind == TYPE_CSTRING) {
    const char *text = peek(reader);
    const bool is_null = accept(reader, "null");
    if (!is_null && type->kind == TYPE_POINTER)
      return read_buffer(reader, name, type->element);
    if (!text) {
      expected(reader, name, "some text, or null");
      return value;
    }
    reader->next += !is_null;
    text_puts(&reader->spelled, text);
    return is_null ? value : LLVMBuildGlobalString(reader->builder, text, "");
  }
  const Type *item = type->lane ? type->lane : type->element;
  text_puts(&reader->spelled, "{");
  for (unsigned i = 0; i < type->length + type->fields.count && !reader->problem; i++) {
    text_puts(&reader->spelled, i ? ", " : "");
    LLVMValueRef member =
        item ? read_value(reader, name, item, LLVMGetElementType(lowered))
             : read_value(reader, name, type->fields.items[i].type, LLVMStructGetTypeAtIndex(lowered, i));
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(lowered)), i, false);
    value = type->lane ? LLVMBuildInsertElement(reader->builder, value, member, index, "")
                       : LLVMBuildInsertValue(reader->builder, value, member, i, "");
  }
  text_puts(&reader->spelled, "}");
  return value;
}

static LLVMValueRef which_param(LLVMBuilderRef builder, LLVMValueRef pointer, Elements params) {
  LLVMTypeRef number = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(pointer)));
  LLVMValueRef which = LLVMConstNull(number);
  for (size_t i = params.count; i-- > 0;)
    if (LLVMTypeOf(params.items[i]) == LLVMTypeOf(pointer))
      which = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, pointer, params.items[i], ""),
                              LLVMConstInt(number, i + 1, false), which, "");
  return which;
}

/* The type of the harness is known only now, so its block moves from a draft into it. */
static void finish(const Reader *reader, LLVMValueRef draft, Pieces outputs, Elements params) {
  LLVMModuleRef module = LLVMGetGlobalParent(draft);
  LLVMTypeRef *types = NEW_ARRAY(reader->arena, LLVMTypeRef, outputs.count);
  LLVMValueRef *values = NEW_ARRAY(reader->arena, LLVMValueRef, outputs.count);
  for (size_t i = 0; i < outputs.count; i++) {
    const Piece *piece = &outputs.items[i];
    values[i] = piece->type->element ? which_param(reader->builder, piece->value, params) : piece->value;
    types[i] = LLVMTypeOf(values[i]);
  }
  LLVMTypeRef result = LLVMStructTypeInContext(LLVMGetModuleContext(module), types, (unsigned)outputs.count, false);
  LLVMValueRef harness = LLVMAddFunction(module, HARNESS, LLVMFunctionType(result, NULL, 0, false));
  LLVMBasicBlockRef block = LLVMGetInsertBlock(reader->builder);
  LLVMRemoveBasicBlockFromParent(block);
  LLVMAppendExistingBasicBlock(harness, block);
  LLVMDeleteFunction(draft);
  LLVMBuildAggregateRet(reader->builder, values, (unsigned)outputs.count);
}

static void add_outputs(const Reader *reader, const Type *result, LLVMValueRef call, Harness *harness) {
  Arena *arena = reader->arena;
  if (result && result != &type_never)
    sides_split(arena, reader->builder, (Piece){"result", result, call}, &harness->outputs);
  harness->result_count = harness->outputs.count;
  EACH (buffer, reader->buffers)
    for (size_t i = 0; i < buffer->length; i++) {
      LLVMValueRef element =
          LLVMBuildLoad2(reader->builder, stored_type(reader, buffer->element), element_address(reader, buffer, i), "");
      sides_split(arena, reader->builder,
                  (Piece){arena_printf(arena, "%s[%zu]", buffer->name, i), buffer->element, element},
                  &harness->outputs);
    }
}

Harness harness_build(Arena *arena, const Check *check, const Lowered *side, Strings args) {
  LLVMContextRef context = LLVMGetModuleContext(side->module);
  const Signature *signature = check->quirk->signature;
  Reader reader = {.arena = arena, .lowering = side->lowering, .builder = LLVMCreateBuilderInContext(context)};
  EACH (word, args)
    add_tokens(arena, *word, &reader.tokens);
  LLVMValueRef draft = LLVMAddFunction(side->module, "", lower_signature(side->lowering, NULL));
  LLVMPositionBuilderAtEnd(reader.builder, LLVMAppendBasicBlockInContext(context, draft, ""));
  Harness harness = {0};
  Elements params = {0};
  for (size_t i = 0; signature && i < signature->params.count; i++) {
    const char *name = sides_param_name(arena, check, i);
    const Type *type = signature->params.items[i];
    reader.spelled = (Text){.arena = arena};
    PUSH(arena, params, read_value(&reader, name, type, lower_type(side->lowering, type)));
    PUSH(arena, harness.inputs, arena_printf(arena, "%s = %s", name, text_string(&reader.spelled)));
  }
  if (signature && peek(&reader))
    reader.problem = arena_printf(arena, "it has no parameter for `%s`", peek(&reader));
  if (params.count != LLVMCountParams(side->function))
    reader.problem = "without a `sig`, its host function's parameters cannot be given";
  harness.problem = reader.problem;
  harness.progress = reader.next;
  if (!harness.problem) {
    LLVMValueRef call = LLVMBuildCall2(reader.builder, LLVMGlobalGetValueType(side->function), side->function,
                                       params.items, (unsigned)params.count, "");
    const bool is_assume = string_ends(module_name_of(side->function), sides_names[PART_ASSUME]);
    add_outputs(&reader, is_assume ? &type_bool : signature ? signature->result : NULL, call, &harness);
    finish(&reader, draft, harness.outputs, params);
  }
  LLVMDisposeBuilder(reader.builder);
  return harness;
}
