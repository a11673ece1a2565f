/* A proof takes each instruction for what LLVM says it is. On a device a quirk may replace it, and the proof then rests
 * on that quirk's claim. */
#ifndef FOIBLE_CHECK_RESTS_H
#define FOIBLE_CHECK_RESTS_H

#include "ir/lower.h"

/* The quirks that fit an instruction of a device side, as a list for each kind of instruction. Those of a float in
 * software are loaded. */
typedef VEC(Quirks) Replacements;
Replacements rests_replacements(Job *job, const Program *program, const Lowering *lowering, const Backend *backend,
                                LLVMValueRef device);
/* Those of them that run on a back end in the code of `quirk`, and have a claim. */
Quirks rests_on(Arena *arena, const Quirk *quirk, const Backend *backend, Replacements replacements);

#endif
