/* Julia's spelling of types, constants, names and text. */
#ifndef FOIBLE_JULIA_SPELL_H
#define FOIBLE_JULIA_SPELL_H

#include "body/body.h"

/* A pointer in the default space is a Ptr, and any other a Core.LLVMPtr. A struct is a NamedTuple. */
const char *spell_type(Arena *arena, const Backend *backend, const Type *type);
/* Of an EXPR_NUMBER, with exactly its type. It needs no parentheses. */
const char *spell_number(Arena *arena, const Expr *number);
/* The value whose bits are all zero. */
const char *spell_zero(Arena *arena, const Backend *backend, const Type *type);
/* A literal that holds these bytes and nothing else. */
const char *spell_string(Arena *arena, const char *text);
/* An identifier near to `name` that is no keyword, and hides nothing that translated code uses. */
const char *spell_name(Arena *arena, const char *name);
/* A Julia condition for a guard's range, such as ">=1.10, <1.12". */
const char *spell_version_test(Arena *arena, const char *range);

#endif
