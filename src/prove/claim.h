/* That one LLVM function is consistent with another.
 *
 * A call of a `noreturn` function is a throw. Its type is what follows "foible.throw." in the callee's name, or else
 * the name. A function that is only declared is unmodelled, but can be run if libm or compiler-rt defines it. */
#ifndef FOIBLE_PROVE_CLAIM_H
#define FOIBLE_PROVE_CLAIM_H

#include "base/digest.h"
#include "base/job.h"
#include <llvm-c/Types.h>

typedef struct {
  const char *label; /* for progress */
  LLVMModuleRef module;
  const char *host, *device; /* names of functions of one type; either may be a declaration */
  const char *assume; /* a function of the same parameters that gives i1, or NULL; where it throws, it is false */
  unsigned unroll;    /* 0: find a bound */
  bool has_ulp;
  uint64_t ulp;
  bool flushes;           /* the device may flush subnormals */
  unsigned part, parts;   /* if `parts` is not 0, a sweep need cover only this part of the inputs, counted from 0 */
  const char *unprovable; /* if not NULL, why the claim may be run or refuted but is never proved */
  /* For showing values; both may be NULL. They are no part of the claim's key. */
  const char *const *param_names;
  const char *signs; /* 'u' (unsigned) or 's' for each parameter, then for each result */
} Claim;

/* Names all of a claim that bears on its truth. It is the same on every machine and in every build. */
Digest prove_key(Arena *arena, const Claim *claim);

/* A number from 1 for an instruction of the two sides, which is the same for all claims of one key; and back, or NULL.
 */
uint64_t prove_spot_of(Arena *arena, const Claim *claim, LLVMValueRef instruction);
LLVMValueRef prove_instruction_at(Arena *arena, const Claim *claim, uint64_t spot);

#endif
