/* A throw in neutral IR: a call of the noreturn declaration "foible.throw.TYPE", then `unreachable`. The rest of the
 * site rides on the call as string attributes, so it survives linking, cloning and inlining, but not optimisation. */
#ifndef FOIBLE_IR_THROW_H
#define FOIBLE_IR_THROW_H

#include "base/diag.h"

#include <llvm-c/Types.h>

#define THROW_PREFIX "foible.throw."
/* The reason of q.always_throws. */
#define THROW_UNSPECIFIED "the host's function always throws"

/* All but the type may be NULL. */
typedef struct {
  const char *type, *reason, *quirk;
  Place place;
} Throw;

/* Builds the call, but not the `unreachable`. */
LLVMValueRef throw_build(Arena *arena, LLVMBuilderRef builder, const Throw *site);
bool throw_is_marker(LLVMValueRef instruction);
/* False if the instruction is not such a call. */
bool throw_read(Arena *arena, LLVMValueRef instruction, Throw *site);

#endif
