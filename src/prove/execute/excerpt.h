/* The part of two long runs that the judge needs, since it compares the uses of memory pair by pair. */
#ifndef FOIBLE_PROVE_EXECUTE_EXCERPT_H
#define FOIBLE_PROVE_EXECUTE_EXCERPT_H

#include "prove/execute/interpret.h"

/* Fills `excerpts` with copies of the host and the device that have only the stores and touches around a few places
 * where they may disagree. What the judge finds wrong with those is wrong with the runs; it may miss some. */
void excerpt_runs(Arena *arena, Machine *const *machines, const Input *input, Machine excerpts[SIDE_ASSUME]);

#endif
