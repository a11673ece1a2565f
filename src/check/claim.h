/* Builds the question that a quirk puts to the prover. */
#ifndef FOIBLE_CHECK_CLAIM_H
#define FOIBLE_CHECK_CLAIM_H

#include "check/check.h"

/* Lowers both sides, and the precondition, into a module of their own. Without a claim there is only the device side,
 * which is lowered to find its errors. False after an error. */
bool claim_build(Job *job, const Program *program, LLVMContextRef context, const Check *check, Claim *claim);

#endif
