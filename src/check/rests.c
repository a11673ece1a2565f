/* The choice among replacements here follows that of device/instruction.c. Where it cannot tell, it names a quirk too
 * many, which can only weaken a verdict. */
#include "check/rests.h"

#include "ir/instruction.h"
#include "ir/soften.h"
#include "script/script.h"
#include "llvm/extract.h"

typedef struct {
  Arena *arena;
  Diags *diags;
  const Program *program;
  const Lowering *lowering;
  const Backend *backend;
  Replacements replacements;
  Table seen;
} Search;

/* A user's quirk that may change an instruction's meaning is not applied within other quirks. */
static bool is_candidate(const Quirk *quirk) {
  return quirk->instruction && quirk->signature && !quirk->broken && (quirk->consistent || quirk->layer != LAYER_USER);
}

static void add_replacements(Search *s, LLVMValueRef instruction);

/* What is built is looked at, and then erased. */
static void add_those_of_expansion(Search *s, LLVMValueRef instruction) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(instruction));
  LLVMValueRef before = LLVMGetPreviousInstruction(instruction);
  soften_expand(s->arena, builder, instruction);
  LLVMDisposeBuilder(builder);
  for (LLVMValueRef made; (made = LLVMGetPreviousInstruction(instruction)) != before;) {
    add_replacements(s, made);
    LLVMInstructionEraseFromParent(made);
  }
}

static void add_replacements(Search *s, LLVMValueRef instruction) {
  Arena *arena = s->arena;
  LLVMTypeRef type = NULL;
  const char *name = instruction_describe(arena, instruction, &type);
  const char *kind = name ? arena_printf(arena, "%s %p", name, (void *)type) : NULL;
  if (!kind || table_get(&s->seen, kind))
    return;
  table_put(arena, &s->seen, kind, s);
  const Type *soft = soften_wanted_by(s->backend, instruction);
  if (soft)
    script_load_parts(s->program, soft->name, s->diags);
  Quirks fitting = {0};
  EACH (quirk, s->program->quirks)
    if (is_candidate(*quirk) && instruction_matches(name, (*quirk)->instruction) &&
        instruction_fits(arena, instruction, lower_signature(s->lowering, (*quirk)->signature)))
      PUSH(arena, fitting, *quirk);
  if (fitting.count)
    PUSH(arena, s->replacements, fitting);
  if (soft && soften_needed_by(s->backend, instruction))
    add_those_of_expansion(s, instruction);
}

Replacements rests_replacements(Job *job, const Program *program, const Lowering *lowering, const Backend *backend,
                                LLVMValueRef device) {
  const Instructions instructions = extract_instructions(job->arena, device);
  Search search = {job->arena, job->diags, program, lowering, backend, .seen = {0}};
  EACH (instruction, instructions)
    add_replacements(&search, *instruction);
  return search.replacements;
}

/* A quirk does not replace the instruction that it is itself written with. */
static bool applies(const Quirk *replacement, const Quirk *within, const Backend *backend) {
  return replacement != within && select_device(replacement, backend);
}

/* Outside a checked `assume` the instruction is left to the next in rank, so such a quirk hides none. */
static bool is_outranked(const Quirk *replacement, const Quirk *within, const Backend *backend, Quirks rivals) {
  EACH (rival, rivals)
    if (applies(*rival, within, backend) && !quirk_is_checked(*rival) &&
        select_rank(*rival, backend) > select_rank(replacement, backend))
      return true;
  return false;
}

Quirks rests_on(Arena *arena, const Quirk *quirk, const Backend *backend, Replacements replacements) {
  Quirks found = {0};
  EACH (rivals, replacements)
    EACH (each, *rivals)
      if (quirk_claims(*each) && applies(*each, quirk, backend) && !is_outranked(*each, quirk, backend, *rivals))
        PUSH(arena, found, *each);
  return found;
}
