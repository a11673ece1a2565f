#include "script/program/type.h"

#define SCALAR(id, kind_, bits_, signed_)                                                                              \
  const Type type_##id = {.kind = (kind_),                                                                             \
                          .name = #id,                                                                                 \
                          .bits = (bits_),                                                                             \
                          .is_signed = (signed_),                                                                      \
                          .size = ((bits_) + 7) / 8,                                                                   \
                          .alignment = ((bits_) + 7) / 8}

const Type type_bool = {.kind = TYPE_BOOL, .name = "bool", .bits = 1, .size = 1, .alignment = 1};
SCALAR(i8, TYPE_INT, 8, true);
SCALAR(i16, TYPE_INT, 16, true);
SCALAR(i32, TYPE_INT, 32, true);
SCALAR(i64, TYPE_INT, 64, true);
SCALAR(i128, TYPE_INT, 128, true);
SCALAR(u8, TYPE_INT, 8, false);
SCALAR(u16, TYPE_INT, 16, false);
SCALAR(u32, TYPE_INT, 32, false);
SCALAR(u64, TYPE_INT, 64, false);
SCALAR(u128, TYPE_INT, 128, false);

#define FLOAT(id, bits_, digits_, size_)                                                                               \
  const Type type_##id = {.kind = TYPE_FLOAT,                                                                          \
                          .name = #id,                                                                                 \
                          .bits = (bits_),                                                                             \
                          .digits = (digits_),                                                                         \
                          .is_signed = true,                                                                           \
                          .size = (size_),                                                                             \
                          .alignment = (size_)}

FLOAT(f16, 16, 11, 2);
FLOAT(bf16, 16, 8, 2);
FLOAT(f32, 32, 24, 4);
FLOAT(f64, 64, 53, 8);
FLOAT(f80, 80, 64, 16);
FLOAT(f128, 128, 113, 16);

enum { POINTER_SIZE = 8 };

const Type type_error = {.kind = TYPE_ERROR, .name = "?", .alignment = 1};
const Type type_never = {.kind = TYPE_NEVER, .name = "never", .alignment = 1};
const Type type_cstring = {.kind = TYPE_CSTRING,
                           .name = "cstring",
                           .size = POINTER_SIZE,
                           .alignment = POINTER_SIZE,
                           .element = &type_u8,
                           .space = SPACE_CONSTANT};

const Type *const type_primitives[] = {&type_bool, &type_i8,   &type_i16,     &type_i32,   &type_i64,
                                       &type_i128, &type_u8,   &type_u16,     &type_u32,   &type_u64,
                                       &type_u128, &type_f16,  &type_f32,     &type_f64,   &type_bf16,
                                       &type_f80,  &type_f128, &type_cstring, &type_never, NULL};

const char *const type_space_names[SPACE_COUNT] = {"default", "global", "constant", "shared", "private"};

static const Type *intern(TypePool *pool, Type type) {
  void **slot = table_slot(pool->arena, &pool->by_name, bytes_of(type.name));
  if (!*slot)
    *slot = arena_copy(pool->arena, &type, sizeof type);
  return *slot;
}

const Type *type_pointer(TypePool *pool, const Type *element, unsigned space) {
  const char *where = space == SPACE_DEFAULT ? ""
                      : space < SPACE_COUNT  ? arena_printf(pool->arena, ", %s", type_space_names[space])
                                             : arena_printf(pool->arena, ", %u", space - SPACE_COUNT);
  return intern(pool, (Type){.kind = TYPE_POINTER,
                             .name = arena_printf(pool->arena, "ptr(%s%s)", element->name, where),
                             .size = POINTER_SIZE,
                             .alignment = POINTER_SIZE,
                             .element = element,
                             .depth = element->depth + 1,
                             .space = space});
}

const Type *type_array(TypePool *pool, const Type *element, size_t length) {
  return intern(pool, (Type){.kind = TYPE_ARRAY,
                             .name = arena_printf(pool->arena, "array(%s, %zu)", element->name, length),
                             .size = element->size * length,
                             .alignment = element->alignment,
                             .element = element,
                             .depth = element->depth + 1,
                             .length = length});
}

/* As LLVM has it, one of three lanes takes the room of four. */
const Type *type_vector(TypePool *pool, const Type *lane, size_t length) {
  size_t size = lane->size;
  while (size < lane->size * length)
    size *= 2;
  return intern(pool, (Type){.kind = TYPE_VECTOR,
                             .name = arena_printf(pool->arena, "vector(%s, %zu)", lane->name, length),
                             .is_signed = lane->is_signed,
                             .size = size,
                             .alignment = size,
                             .lane = lane,
                             .depth = 1,
                             .length = length});
}

static size_t align_up(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

const Type *type_struct(TypePool *pool, Fields fields) {
  Type type = {.kind = TYPE_STRUCT, .alignment = 1};
  Strings parts = {0};
  EACH (field, fields) {
    const Type *member = field->type;
    const size_t offset = align_up(type.size, member->alignment);
    PUSH(pool->arena, type.fields, {arena_strdup(pool->arena, field->name), member, offset});
    PUSH(pool->arena, parts,
         field->name ? arena_printf(pool->arena, "%s: %s", field->name, member->name) : member->name);
    type.size = offset + member->size;
    type.alignment = member->alignment > type.alignment ? member->alignment : type.alignment;
    type.depth = member->depth >= type.depth ? member->depth + 1 : type.depth;
  }
  type.size = align_up(type.size, type.alignment);
  type.name = arena_printf(pool->arena, "{%s}", strings_join(pool->arena, parts, ", "));
  return intern(pool, type);
}

const Type *type_tuple(TypePool *pool, Types members) {
  Fields fields = {0};
  EACH (member, members)
    PUSH(pool->arena, fields, {.type = *member});
  return type_struct(pool, fields);
}

const Type *type_integer(unsigned bits, bool is_signed) {
  for (const Type *const *type = type_primitives; *type; type++)
    if ((*type)->kind == TYPE_INT && (*type)->bits == bits && (*type)->is_signed == is_signed)
      return *type;
  return NULL;
}

const Field *type_field(const Type *type, const char *name) {
  EACH (field, type->fields)
    if (string_equal(field->name, name))
      return field;
  return NULL;
}

bool type_mentions(const Type *type, const char *scalar) {
  EACH (field, type->fields)
    if (type_mentions(field->type, scalar))
      return true;
  if (type->element || type->lane)
    return type_mentions(type->element ? type->element : type->lane, scalar);
  return string_equal((type->kind == TYPE_INT ? type_integer(type->bits, true) : type)->name, scalar);
}

static void put_names(Text *text, Types types, bool parenthesised) {
  text_puts(text, parenthesised ? "(" : "");
  for (size_t i = 0; i < types.count; i++) {
    text_puts(text, i ? ", " : "");
    text_puts(text, types.items[i]->name);
  }
  text_puts(text, parenthesised ? ")" : "");
}

const Signature *type_signature(TypePool *pool, Types params, Types results) {
  Text text = {.arena = pool->arena};
  put_names(&text, params, true);
  text_puts(&text, " -> ");
  put_names(&text, results, results.count != 1);
  Signature *signature = table_get(&pool->by_name, text_string(&text));
  if (signature)
    return signature;
  signature = NEW(pool->arena, Signature);
  signature->text = text_string(&text);
  signature->never = results.count == 1 && results.items[0] == &type_never;
  signature->result = results.count > 1 ? type_tuple(pool, results) : results.count ? results.items[0] : NULL;
  EACH (param, params)
    PUSH(pool->arena, signature->params, *param);
  for (size_t i = 0; i < results.count && !signature->never; i++)
    PUSH(pool->arena, signature->results, results.items[i]);
  table_put(pool->arena, &pool->by_name, signature->text, signature);
  return signature;
}

bool type_signature_mentions(const Signature *signature, const char *scalar) {
  EACH (param, signature->params)
    if (type_mentions(*param, scalar))
      return true;
  return signature->result && type_mentions(signature->result, scalar);
}

const char *type_integer_text(Arena *arena, bool negative, Uint128 magnitude) {
  char digits[48] = {0};
  char *first = digits + sizeof digits - 1;
  do
    *--first = (char)('0' + (int)(magnitude % 10));
  while (magnitude /= 10);
  return arena_printf(arena, "%s%s", negative ? "-" : "", first);
}
