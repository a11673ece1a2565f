/* Back ends on which a quirk reaches the same definitions share its code, so they are grouped before any IR is made. */
#include "check/check.h"

#include "body/body.h"
#include "check/claim.h"
#include "check/needs.h"
#include "check/shipped.h"
#include "check/verdict.h"
#include "ir/module.h"
#include "script/lex.h"

#define UNPROVED_SECONDS 3.0

typedef struct {
  const Check *first;
  Needs needs;
  Strings backends, caveats;
  bool failed;
  const Verdict *verdict;
  const char *key; /* of a claim of the library */
  size_t entry;
} Group;

typedef VEC(Group *) Groups;

bool check_supported(Job *job, const Program *program, const Selection *selection, const Quirk *quirk, bool report) {
  const Needs needs = needs_of(job, program, selection, quirk);
  if (needs.unmet && !needs.failed && report) {
    Diags *diags = job->diags;
    const char *backend = selection->backend->name;
    Diagnostic *error = diag_error(diags, "unsupported", needs.unmet_at, "`%s` needs %s, which %s lacks", quirk->name,
                                   needs.unmet, backend);
    diag_notes(diags, error, needs.unmet_calls);
    if (needs.unmet_at.line != quirk->place.line)
      diag_note(diags, error, quirk->place, "in the definition of `%s`", quirk->name);
    diag_notes(diags, error, quirk->trace);
    diag_help(diags, error, "do without it there, or keep the definition from %s with `when = { backend = ... }`",
              backend);
  }
  return !needs.failed && !needs.unmet;
}

static Group *join_group(Job *job, const Program *program, const Check *check, Table *by_identity, Groups *groups) {
  Needs needs = needs_of(job, program, check->selection, check->quirk);
  wire_put(&needs.identity, (uintptr_t)check->host);
  Group *group = table_find(by_identity, text_bytes(&needs.identity));
  if (!group) {
    group = NEW(job->arena, Group);
    *group = (Group){.first = check, .needs = needs, .failed = needs.failed};
    *table_slot(job->arena, by_identity, text_bytes(&needs.identity)) = group;
    PUSH(job->arena, *groups, group);
  }
  const char *backend = check->selection->backend->name;
  if (strings_contain(group->backends, backend))
    return group;
  PUSH(job->arena, group->backends, backend);
  if (needs.inexact.count && quirk_claims(check->quirk))
    PUSH(job->arena, group->caveats,
         arena_printf(job->arena, "%s (%s)", backend, strings_join(job->arena, needs.inexact, ", ")));
  return group;
}

/* If the host never returns, the device need only throw; what either does on the way does not count. */
static bool both_only_throw(Job *job, const Program *program, const Group *group) {
  const Quirk *quirk = group->first->quirk;
  if (!group->needs.must_throw || group->first->host)
    return false;
  const Function *host = quirk->host->kind == IMPL_LUA ? body_of(program, quirk->host, job->diags) : NULL;
  return quirk->host->kind == IMPL_THROWS || (host && !host->returns);
}

/* Claims for the prover, and whose they are. */
typedef struct {
  VEC(Claim) claims;
  Groups groups;
} Batch;

static void prove_batch(Job *job, ProveOptions options, Batch batch) {
  const Verdict *verdicts =
      batch.claims.count ? prove_claims(job, &options, batch.claims.items, batch.claims.count) : NULL;
  for (size_t i = 0; verdicts && i < batch.groups.count; i++)
    batch.groups.items[i]->verdict = &verdicts[i];
}

static void decide(Job *job, const Program *program, const CheckOptions *options, Groups groups) {
  static const Verdict both_throw = {.kind = VERDICT_PROVED, .method = "throws"};
  LLVMContextRef context = NULL;
  Batch open_claims = {0};
  Batch unproved = {0}; /* shipped as tested: the prover has had its whole time for them before */
  EACH (item, groups) {
    Group *group = *item;
    const Quirk *quirk = group->first->quirk;
    const bool claimed = !group->failed && quirk_claims(quirk);
    const bool throws = claimed && both_only_throw(job, program, group);
    const bool open = claimed && (!throws || quirk->assume); /* a precondition may yet be vacuous */
    if (claimed && !open)
      group->verdict = &both_throw;
    const bool trusted = options->trust_library && quirk->layer == LAYER_LIBRARY;
    const bool names_llvm = group->needs.uses_outside || (quirk->instruction && quirk->layer == LAYER_USER);
    if (!open && (group->failed || !names_llvm || trusted))
      continue;
    context = context ? context : module_context(job);
    Claim claim;
    group->failed = !claim_build(job, program, context, group->first, &claim);
    claim.unprovable = throws ? NULL : group->needs.opaque;
    if (!open || group->failed)
      continue;
    if (quirk->layer == LAYER_LIBRARY) {
      group->key = arena_strdup(job->arena, prove_key(job->arena, &claim).hex);
      group->verdict = shipped_verdict(job->arena, group->key);
    }
    if (trusted && group->verdict)
      continue;
    Batch *batch = group->verdict && group->verdict->kind == VERDICT_TESTED ? &unproved : &open_claims;
    PUSH(job->arena, batch->claims, claim);
    PUSH(job->arena, batch->groups, group);
  }
  ProveOptions briefly = options->prove;
  briefly.timeout = briefly.timeout > 0 ? briefly.timeout : UNPROVED_SECONDS;
  prove_batch(job, options->prove, open_claims);
  prove_batch(job, briefly, unproved);
}

/* A precondition that nothing satisfies is a mistake even where there is no claim for it to narrow. */
static void find_vacuous(Job *job, const Program *program, const CheckOptions *options, Groups groups) {
  LLVMContextRef context = NULL;
  Batch batch = {0};
  EACH (item, groups) {
    Group *group = *item;
    const Quirk *quirk = group->first->quirk;
    if (group->failed || !quirk->assume || quirk_claims(quirk) || quirk->layer != LAYER_USER)
      continue;
    context = context ? context : module_context(job);
    Claim claim;
    group->failed = !claim_build_trivial(job, program, context, group->first, &claim);
    if (!group->failed) {
      PUSH(job->arena, batch.claims, claim);
      PUSH(job->arena, batch.groups, group);
    }
  }
  prove_batch(job, options->prove, batch);
  EACH (group, batch.groups)
    if ((*group)->verdict && (*group)->verdict->kind != VERDICT_VACUOUS)
      (*group)->verdict = NULL;
}

/* The source of the precondition on one line, without comments; of `function(x) return E end`, just E. */
static const char *precondition(Arena *arena, const Function *assume) {
  const char *end = assume->end + strlen("end");
  Lexer lexer = {assume->start, end};
  while (!token_is(lex_next(&lexer), ")"))
    continue;
  lexer = token_is(lex_next(&lexer), "return") ? (Lexer){lexer.at, assume->end} : (Lexer){assume->start, end};
  Text text = {.arena = arena};
  const char *last = lexer.at;
  for (Token token = lex_next(&lexer); token.kind != TOKEN_END; last = lexer.at, token = lex_next(&lexer)) {
    text_puts(&text, text.size && token.text.data > last ? " " : "");
    text_add(&text, token.text.data, token.text.size);
  }
  return text_string(&text);
}

static void report(Job *job, const CheckOptions *options, Group *group, Verdicts *verdicts) {
  Arena *arena = job->arena;
  const Quirk *quirk = group->first->quirk;
  foible_verdict entry = {.name = quirk->name,
                          .signature = quirk->signature ? quirk->signature->text : "(...) -> never",
                          .backends = strings_terminated(arena, group->backends),
                          .place = quirk->place,
                          .verdict = "unclaimed",
                          .key = group->key};
  if (quirk->assume && quirk->assume->typed && !quirk->assume->typed->failed)
    entry.assume = precondition(arena, quirk->assume->typed);
  if (group->verdict && !verdict_report(job, options, group->verdict, quirk->trace, &entry))
    return;
  if (group->caveats.count && group->verdict && group->verdict->kind != VERDICT_REFUTED)
    entry.caveat =
        arena_printf(arena, "exact arithmetic is not promised on %s", strings_join(arena, group->caveats, ", "));
  if (entry.caveat && quirk->layer == LAYER_USER)
    diag_add(job->diags, FOIBLE_NOTE, "unsupported", quirk->place, "`%s` relies on float operations: %s", quirk->name,
             entry.caveat);
  PUSH(arena, *verdicts, entry);
  group->entry = verdicts->count;
}

void check_quirks(Job *job, const Program *program, const CheckOptions *options, Checks checks, Verdicts *verdicts) {
  Table by_identity = {0};
  Groups groups = {0};
  Group **group_of = NEW_ARRAY(job->arena, Group *, checks.count);
  for (size_t i = 0; i < checks.count; i++)
    group_of[i] = join_group(job, program, &checks.items[i], &by_identity, &groups);
  decide(job, program, options, groups);
  find_vacuous(job, program, options, groups);
  EACH (group, groups)
    if (!(*group)->failed)
      report(job, options, *group, verdicts);
  for (size_t i = 0; i < checks.count; i++) {
    checks.items[i].verdict = group_of[i]->failed ? NULL : group_of[i]->verdict;
    checks.items[i].entry = group_of[i]->entry;
  }
}
