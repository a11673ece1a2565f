#ifndef FOIBLE_API_CONTEXT_H
#define FOIBLE_API_CONTEXT_H

#include "script/script.h"

struct foible_context {
  Heap heap;
  Arena arena;
  foible_options options; /* its strings are in the arena */
  Program *program;
  Diags diags; /* of the scripts */
  bool ruined; /* memory ran out in a script */
  atomic_bool cancel;
};

#endif
