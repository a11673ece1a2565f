/* What one side of a quirk can do, read off its optimised IR, so that it is the same for Lua and for a module. */
#ifndef FOIBLE_INSPECT_EFFECTS_H
#define FOIBLE_INSPECT_EFFECTS_H

#include "inspect/sides.h"

typedef struct {
  Strings thrown;          /* the types */
  bool returns;            /* it has a path that does */
  bool reads, writes;      /* memory that is not its own */
  bool loops;              /* or recurses */
  const char *opaque;      /* a function that it calls, of which nothing is known; or NULL */
  const char *device_only; /* something that it uses and that a host lacks; or NULL */
} Effects;

/* False after an error. */
bool effects_of(const Inspection *inspection, const Check *check, Part part, Effects *effects);
/* Whether LLVM, left to itself, inlines the device side at -O2 where it has several callers. */
bool effects_inlined(const Inspection *inspection, const Check *check);

#endif
