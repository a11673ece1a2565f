/* The Julia definitions of the body language's operations, which are in julia/operations.jl. */
#ifndef FOIBLE_JULIA_OPERATIONS_H
#define FOIBLE_JULIA_OPERATIONS_H

#include "base/text.h"

/* The paragraphs that `code` needs, with those that they need. */
const char *operations_for(Arena *arena, const char *code);

#endif
