/* Foible's values as Lua holds them, and the functions of the `foible` module that make them. */
#ifndef FOIBLE_SCRIPT_FORMS_HANDLE_H
#define FOIBLE_SCRIPT_FORMS_HANDLE_H

#include "script/sandbox/state.h"

typedef enum {
  HANDLE_TYPE,      /* Type */
  HANDLE_SIGNATURE, /* Signature */
  HANDLE_IMPL,      /* Impl */
  HANDLE_QUIRK,     /* Quirk */
  HANDLE_BUILTIN,   /* its name */
  HANDLE_CONSTANT,  /* Constant */
  HANDLE_TABLE      /* ConstantTable */
} HandleKind;

typedef struct {
  HandleKind kind;
  const void *target;
} Handle;

/* A number with a type: T(x) at the top level, or a limit of T. */
typedef struct Constant {
  const Type *type;
  bool is_float, negative;
  bool is_wide; /* an integer that Lua cannot hold: a limit, or what operators made of one */
  Uint128 magnitude;
  double real;
} Constant;

/* One target has one userdata, so handles compare equal and serve as keys. */
void handle_push(lua_State *L, HandleKind kind, const void *target);
/* NULL if the value is no handle. */
const Handle *handle_at(lua_State *L, int index);
/* NULL if the value is no handle of this kind. */
const void *handle_target(lua_State *L, int index, HandleKind kind);

/* A call that was reported as wrong gives the poison value, which everything accepts in silence. So a script goes on,
 * and all its errors come in one run. Gives 1, for a C function to return. */
int handle_push_poison(lua_State *L);
bool handle_is_poison(lua_State *L, int index);

/* Whether the value is the `foible` module. */
bool handle_is_module(lua_State *L, int index);

/* For a message: "a table", "the type i32". */
const char *handle_describe(lua_State *L, int index, Arena *arena);
/* T.min, T.max, T.inf or T.nan; false if the type has no such limit, or none that a Constant can hold. */
bool handle_limit(const Type *type, const char *name, Constant *limit);

/* Adds the types, their constructors and the built-in functions to the table on top of the stack. */
void handle_open(lua_State *L);

#endif
