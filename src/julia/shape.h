/* Values as their scalar leaves, so that one of Julia's types can stand for a signature's that has the same leaves. */
#ifndef FOIBLE_JULIA_SHAPE_H
#define FOIBLE_JULIA_SHAPE_H

#include "script/program/program.h"

typedef struct ValueShape {
  const char *leaf;         /* Julia's name for its bits; NULL for one that has parts */
  const char *open, *close; /* what goes around the parts to make one */
  bool is_char;
  VEC(const struct ValueShape *) parts;
  Strings names; /* of the parts, or none */
} ValueShape;

typedef struct {
  const char *type, *text; /* as Julia spells them */
} Leaf;

typedef VEC(Leaf) Leaves;

const ValueShape *shape_of_type(Arena *arena, const Backend *backend, const Type *type);
/* Of a tuple, a `Complex` or a `Char`. Any other type is a leaf. */
const ValueShape *shape_of_text(Arena *arena, const char *text);
/* Appends the leaves of the value that this expression gives. */
void shape_take_apart(Arena *arena, const ValueShape *shape, const char *value, Leaves *leaves);
/* An expression that uses up the first leaves. NULL if they have other types. */
const char *shape_put_together(Arena *arena, const ValueShape *shape, Leaves *leaves);

/* The first `wanted` that no bracket encloses, or else `end`. */
const char *shape_outermost(const char *at, const char *end, const char *wanted);
/* A copy, without the spaces at its ends. */
const char *shape_trim(Arena *arena, const char *from, const char *to);
/* What outermost commas separate, without the spaces around each. */
Strings shape_split(Arena *arena, const char *from, const char *to);
/* The text with another in place of each use of a name. */
const char *shape_substitute(Arena *arena, const char *text, const char *name, const char *with);

#endif
