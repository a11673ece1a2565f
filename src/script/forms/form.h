/* Reads the table of a definition form, q.FORM(name, { ... }). A wrong field is reported and reads as absent, so that
 * one run finds them all. */
#ifndef FOIBLE_SCRIPT_FORMS_FORM_H
#define FOIBLE_SCRIPT_FORMS_FORM_H

#include "script/sandbox/state.h"

typedef struct Form {
  lua_State *L;
  Program *program;
  Diags *diags;
  int table; /* its index on the stack */
  const char *name;
  Place place;
  Notes trace;
  bool failed;
} Form;

/* Takes the name and the table from the call's arguments. False if either is wrong. */
bool form_open(Form *form, lua_State *L, const char *kind);
/* Reports each key of the table that is not among `known`, which ends with NULL. */
void form_check_fields(Form *form, const char *const *known);

/* Points at the field, if it is not NULL and can be found. */
Diagnostic *form_error(Form *form, const char *code, const char *field, const char *format, ...) PRINTF_LIKE(4, 5);
/* Reports that the value on top of the stack is not what `field` takes. */
void form_wrong(Form *form, const char *field, const char *wanted);

/* Pushes the field, unless it is absent or poison. */
bool form_push(Form *form, const char *field);
const char *form_string(Form *form, const char *field, const char *otherwise);
bool form_boolean(Form *form, const char *field, bool otherwise);
int64_t form_integer(Form *form, const char *field, int64_t least, int64_t most, int64_t otherwise);
/* A string or a list of them. A type stands for its name. */
Strings form_strings(Form *form, const char *field, Strings otherwise);
/* The same, for names of scalar types that a back end may lack. */
Strings form_lacks(Form *form, const char *field, Strings otherwise);

/* Has `inner` read the table in that field, until it is closed. False if there is none. */
bool form_open_table(Form *form, const char *field, const char *wanted, Form *inner);
void form_close_table(Form *form, const Form *inner);

/* Pops a Lua function, or outside code of one of `kinds` (a mask of 1 << ImplKind). NULL after an error. */
Impl *form_pop_impl(Form *form, const char *field, unsigned kinds, const Signature *signature);
/* The same, for code that belongs to a quirk. */
Impl *form_pop_side(Form *form, Quirk *quirk, const char *field, unsigned kinds, const Signature *signature);
/* The quirk's body in that field, which takes `params` and gives a truth; or NULL. */
Impl *form_condition(Form *form, Quirk *quirk, const char *field, Types params);
/* Sets `has_ulp` and `ulp`. */
void form_read_ulp(Form *form, Quirk *quirk);
#define FORM_HOST_KINDS (1U << IMPL_THROWS | 1U << IMPL_LLVM | 1U << IMPL_LIBM | 1U << IMPL_EXACT)
#define FORM_DEVICE_KINDS (1U << IMPL_INTRINSIC | 1U << IMPL_EXTERN | 1U << IMPL_ASM)
/* Has a user's body compiled now, while its upvalues are as they were written. `impl` may be NULL. */
void form_compile(Form *form, Impl *impl);

#endif
