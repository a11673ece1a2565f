#include "prove/prove.h"

#include "prove/cross_check.h"
#include "llvm/origin.h"

static void locate_spot(Arena *arena, const Claim *claim, Verdict *verdict) {
  LLVMValueRef at = prove_instruction_at(arena, claim, verdict->spot);
  if (!at)
    return;
  size_t number = 0;
  for (LLVMBasicBlockRef block = LLVMGetInstructionParent(at); block; block = LLVMGetPreviousBasicBlock(block))
    number++;
  const char *name = LLVMGetBasicBlockName(LLVMGetInstructionParent(at));
  verdict->place = origin_place(arena, at);
  verdict->block = arena_printf(arena, "block %s of `%s`",
                                *name ? arena_printf(arena, "`%s`", name) : arena_printf(arena, "number %zu", number),
                                origin_name(arena, edit_function_of(at)));
}

Verdict *prove_claims(Job *job, const ProveOptions *options, const Claim *claims, size_t count) {
  Verdict *verdicts = options->cross_check ? cross_check_claims(job, *options, claims, count, PROVE_METHODS)
                                           : runners_decide(job, options, claims, count, PROVE_METHODS);
  if (options->exports)
    cross_check_export(job, *options, claims, count, verdicts);
  for (size_t i = 0; i < count; i++)
    locate_spot(job->arena, &claims[i], &verdicts[i]);
  return verdicts;
}
