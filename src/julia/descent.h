/* The answer to --descend: the helper's tree of calls, and the overlays that cost a fold, with their trials decided. */
#ifndef FOIBLE_JULIA_DESCENT_H
#define FOIBLE_JULIA_DESCENT_H

#include "julia/trial.h"

const char *descent_text(Arena *arena, const Message *descent, const JuliaOverlay *causes, size_t count);
const char *descent_json(Arena *arena, const Message *descent, const JuliaOverlay *causes, size_t count);

#endif
