/* The types of the body language. Types are interned, so equal types have one address. */
#ifndef FOIBLE_SCRIPT_PROGRAM_TYPE_H
#define FOIBLE_SCRIPT_PROGRAM_TYPE_H

#include "base/table.h"

typedef enum {
  TYPE_ERROR, /* of an expression that was already reported */
  TYPE_NEVER,
  TYPE_BOOL,
  TYPE_INT,
  TYPE_FLOAT,
  TYPE_POINTER,
  TYPE_CSTRING,
  TYPE_STRUCT,
  TYPE_ARRAY,
  TYPE_VECTOR
} TypeKind;

/* Address spaces by their use; a back end gives each its number. */
typedef enum {
  SPACE_DEFAULT, /* of q.ptr(T) */
  SPACE_GLOBAL,
  SPACE_CONSTANT, /* also of q.cstring */
  SPACE_SHARED,
  SPACE_PRIVATE,
  SPACE_COUNT /* SPACE_COUNT + n is LLVM's address space n, whatever the back end */
} Space;

extern const char *const type_space_names[SPACE_COUNT];

typedef struct Type Type;
typedef VEC(const Type *) Types;

typedef struct {
  const char *name;
  const Type *type;
  size_t offset;
} Field;

typedef VEC(Field) Fields;

struct Type {
  TypeKind kind;
  const char *name;       /* "i32", "ptr(f32)" */
  unsigned bits;          /* of a scalar */
  unsigned digits;        /* of a float: the bits of its significand */
  bool is_signed;         /* of a number, or of a vector's lanes */
  size_t size, alignment; /* in memory, laid out as C does */
  const Type *element;    /* of a pointer, cstring or array */
  unsigned space;         /* of a pointer or cstring: a Space */
  const Type *lane;       /* of a vector */
  size_t length;          /* of an array or a vector */
  unsigned depth;         /* of nesting */
  Fields fields;          /* of a struct */
};

extern const Type type_error, type_never, type_bool, type_cstring;
extern const Type type_i8, type_i16, type_i32, type_i64, type_i128;
extern const Type type_u8, type_u16, type_u32, type_u64, type_u128;
extern const Type type_f16, type_f32, type_f64;
extern const Type type_bf16, type_f80, type_f128;
/* The types that have a name of their own; ends with NULL. */
extern const Type *const type_primitives[];

typedef struct {
  Arena *arena;
  Table by_name;
} TypePool;

const Type *type_pointer(TypePool *pool, const Type *element, unsigned space);
const Type *type_array(TypePool *pool, const Type *element, size_t length);
const Type *type_vector(TypePool *pool, const Type *lane, size_t length);
/* Fills in the offsets. */
const Type *type_struct(TypePool *pool, Fields fields);
/* Several results as one value: a struct whose fields have no names. */
const Type *type_tuple(TypePool *pool, Types members);
const Type *type_integer(unsigned bits, bool is_signed);
const Field *type_field(const Type *type, const char *name);
/* Whether a value of the type holds, or points to, a scalar of this name. "i128" also stands for u128. */
bool type_mentions(const Type *type, const char *scalar);

/* That of a vector's lanes, or else the type itself. */
static inline const Type *type_scalar(const Type *type) { return type && type->lane ? type->lane : type; }
/* Whether it is one of the floats that few devices have. */
static inline bool type_is_rare_float(const Type *type) {
  return type == &type_bf16 || type == &type_f80 || type == &type_f128;
}

/* q.constant: numbers in a device's constant memory. */
typedef struct {
  const Type *element;
  size_t length;
  const Uint128 *integers; /* their bits; or NULL, and: */
  const double *reals;     /* to be rounded to the type */
} ConstantTable;

typedef struct {
  Types params, results;
  bool never;         /* it does not return */
  const Type *result; /* as one value: NULL for none, a tuple for several, or type_never */
  const char *text;   /* "(i32, i32) -> i32" */
} Signature;

/* Interned too. A result of type_never makes it `never`. */
const Signature *type_signature(TypePool *pool, Types params, Types results);

bool type_signature_mentions(const Signature *signature, const char *scalar);

/* In decimal. */
const char *type_integer_text(Arena *arena, bool negative, Uint128 magnitude);

#endif
