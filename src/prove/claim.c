#include "prove/claim.h"

#include "llvm/extract.h"

#include <llvm-c/Core.h>

Digest prove_key(Arena *arena, const Claim *claim) {
  const char *const names[] = {claim->host, claim->device, claim->assume};
  const char *terms = arena_printf(arena, "%u %d %llu %d%s", claim->unroll, claim->has_ulp,
                                   claim->has_ulp ? (unsigned long long)claim->ulp : 0, claim->unprovable != NULL,
                                   claim->flushes ? " flushes" : "");
  if (claim->parts)
    terms = arena_printf(arena, "%s part %u of %u", terms, claim->part, claim->parts);
  return digest_of(
      (Bytes[]){bytes_of(extract_canonical_text(arena, claim->module, names, COUNT(names))), bytes_of(terms)}, 2);
}

static Instructions instructions_of(Arena *arena, const Claim *claim) {
  Instructions all = extract_instructions(arena, LLVMGetNamedFunction(claim->module, claim->device));
  const Instructions hosts = extract_instructions(arena, LLVMGetNamedFunction(claim->module, claim->host));
  EACH (at, hosts)
    PUSH(arena, all, *at);
  return all;
}

uint64_t prove_spot_of(Arena *arena, const Claim *claim, LLVMValueRef instruction) {
  const Instructions all = instructions_of(arena, claim);
  EACH (at, all)
    if (*at == instruction)
      return (uint64_t)(at - all.items) + 1;
  return 0;
}

LLVMValueRef prove_instruction_at(Arena *arena, const Claim *claim, uint64_t spot) {
  const Instructions all = spot ? instructions_of(arena, claim) : (Instructions){0};
  return spot - 1 < all.count ? all.items[spot - 1] : NULL;
}
