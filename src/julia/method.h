/* The text of a `julia` field: a function's name, or a signature such as `Base.trunc(::Type{Int32}, x)`. */
#ifndef FOIBLE_JULIA_METHOD_H
#define FOIBLE_JULIA_METHOD_H

#include "script/program/program.h"

typedef struct {
  const char *text;
  const char *function; /* "Base.:(<)" */
  const char *name;     /* "<" */
  bool has_params;
  Strings params;
  const char *result; /* its declared type, or NULL */
  const char *where;  /* " where {T}", or "" */
} MethodText;

MethodText method_parse(Arena *arena, const char *text);

typedef struct {
  const char *head; /* NULL after reporting that the method and the signature do not agree */
  /* Where the method keeps types of Julia's own, its body is `result = CODE(arguments); return returned`. Else NULL. */
  const char *arguments, *returned;
} MethodHead;

/* With a signature, a parameter that has no type or an abstract one gets the signature's, and one of these `names`.
 * Those written `::TYPE` beyond the signature's only steer dispatch. */
MethodHead method_head(Diags *diags, const Backend *backend, const Quirk *quirk, const MethodText *method,
                       Strings names);

#endif
