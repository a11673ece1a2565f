/* Back ends on which a quirk reaches the same definitions share its code, so they are grouped before any IR is made.
 * A verdict is that of the group, unless on some back end it rests on a claim that is not proved. */
#include "check/check.h"

#include "body/body.h"
#include "check/claim.h"
#include "check/lemma.h"
#include "check/needs.h"
#include "check/rests.h"
#include "check/shipped.h"
#include "check/verdict.h"
#include "script/program/lex.h"
#include "llvm/module.h"

/* Unless a time-out is given, a claim of the library gets one that suits its shipped verdict. */
#define UNPROVED_SECONDS 3.0
#define PROVED_SECONDS 120.0

typedef struct Group {
  const Check *first;
  Needs needs;
  bool failed;
  bool is_implied; /* nobody asked about it, but another claim rests on it */
  const Verdict *verdict;
  const char *key;   /* of a claim of the library */
  const char *shard; /* "2/4" if only that part of its inputs is swept; else NULL */
  Replacements replacements;
  Quirks called, lemmas; /* those that its device side calls, and those that its proof takes for their host sides */
  Strings models;
  bool flushes, has_tried_lemmas;
  const struct Group
      *twin; /* one for another back end whose claim came out the same, and stands for this one; or NULL */
} Group;

typedef VEC(Group *) Groups;

/* A quirk on one back end. */
typedef struct Member {
  const Check *check;
  Group *group;
  Strings inexact; /* what it relies on that the back end does not promise, and that no proof models */
  VEC(struct Member *) rests_on;
} Member;

typedef VEC(Member *) Members;

typedef struct {
  Job *job;
  const Program *program;
  const CheckOptions *options;
  Libraries libraries;
  bool models_operations; /* a script has a model of an instruction or of one of LLVM's own intrinsics, which any body
                             may come to use */
  Table groups_by_identity, groups_by_claim, members_by_check;
  Groups undecided;
  Members members;
} Checker;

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
    diag_help(diags, error, "do without it there, or keep the definition from %s with `when = { backend = ... }`%s",
              backend, string_equal(needs.unmet, "f64") ? "; or give --emulate f64 to `apply` or `run`" : "");
  }
  return !needs.failed && !needs.unmet;
}

bool check_is_split(const Quirk *quirk) {
  const Signature *signature = quirk->signature;
  return quirk_claims(quirk) && quirk->host && quirk->host->kind == IMPL_EXACT && signature &&
         signature->params.count == 1 && signature->params.items[0] == &type_f32;
}

/* Whether the same bodies may make another claim on another back end. */
static bool depends_on_backend(const Checker *checker, const Check *check, const Needs *needs) {
  const bool links = needs->externals.count && checker->options->links.count;
  const bool models = needs->has_models || checker->models_operations;
  /* Code that is only checked for errors differs between back ends only if it was compiled for one. */
  return needs->imports || (quirk_claims(check->quirk) && (links || models || needs->has_checks));
}

static Strings unmodelled(Arena *arena, Strings promises) {
  static const char *const MODELLED[] = {"subnormals", "division", "sqrt", "contraction", NULL};
  const Strings modelled = strings_copy(arena, MODELLED);
  Strings left = {0};
  EACH (promise, promises)
    if (!strings_contain(modelled, *promise))
      PUSH(arena, left, *promise);
  return left;
}

static Member *enlist(Checker *checker, const Check *check, bool is_implied) {
  Arena *arena = checker->job->arena;
  const void *identity[] = {check->quirk, check->selection, check->host};
  void **known = table_slot(arena, &checker->members_by_check, (Bytes){(const char *)identity, sizeof identity});
  if (*known)
    return *known;
  Member *member = *known = NEW(arena, Member);
  check = arena_copy(arena, check, sizeof *check);
  Needs needs = needs_of(checker->job, checker->program, check->selection, check->quirk);
  wire_put(&needs.identity, (uintptr_t)check->quirk); /* the bounds of one quirk share its bodies */
  wire_put(&needs.identity, (uintptr_t)check->host);
  if (depends_on_backend(checker, check, &needs))
    wire_put(&needs.identity, (uintptr_t)check->selection);
  Group **group = (Group **)table_slot(arena, &checker->groups_by_identity, text_bytes(&needs.identity));
  if (!*group) {
    *group = NEW(arena, Group);
    **group = (Group){check, needs, .failed = needs.failed || (is_implied && needs.unmet), .is_implied = is_implied};
    PUSH(arena, checker->undecided, *group);
  }
  *member = (Member){check, .group = *group};
  member->inexact = unmodelled(arena, needs.inexact);
  PUSH(arena, checker->members, member);
  return member;
}

/* If the host never returns, the device need only throw; what either does on the way does not count. */
static bool both_only_throw(Job *job, const Program *program, const Group *group) {
  const Quirk *quirk = group->first->quirk;
  if (!group->needs.must_throw || group->first->host || !quirk->host)
    return false;
  const Function *host = quirk->host->kind == IMPL_LUA ? body_of(program, quirk->host, job->diags) : NULL;
  return quirk->host->kind == IMPL_THROWS || (host && !host->returns);
}

/* Claims for the prover, and whose they are. */
typedef struct {
  VEC(Claim) claims;
  Groups groups;
  double usual_timeout; /* 0 for the prover's */
} Batch;

static void prove_batch(Job *job, ProveOptions options, Batch batch) {
  options.timeout = options.timeout > 0 ? options.timeout : batch.usual_timeout;
  const Verdict *verdicts =
      batch.claims.count ? prove_claims(job, &options, batch.claims.items, batch.claims.count) : NULL;
  for (size_t i = 0; verdicts && i < batch.groups.count; i++)
    batch.groups.items[i]->verdict = &verdicts[i];
}

static void find_twin(Checker *checker, Group *group, const Claim *claim) {
  Arena *arena = checker->job->arena;
  Text identity = {.arena = arena};
  wire_put(&identity, (uintptr_t)group->first->quirk);
  wire_put_string(&identity, claim ? prove_key(arena, claim).hex : NULL);
  wire_put_list(&identity, strings_terminated(arena, group->models));
  void **first = table_slot(arena, &checker->groups_by_claim, text_bytes(&identity));
  group->twin = *first;
  *first = *first ? *first : group;
}

static const char *why_unprovable(Arena *arena, const Closure *closure, const Claim *claim) {
  LLVMValueRef host = claim->host ? LLVMGetNamedFunction(claim->module, claim->host) : NULL;
  return closure->needs->opaque ? closure->needs->opaque : close_why_open(arena, closure, host);
}

static void decide(Checker *checker, Groups groups) {
  Job *job = checker->job;
  const Program *program = checker->program;
  const CheckOptions *options = checker->options;
  static const Verdict both_throw = {
      .kind = VERDICT_PROVED,
      .method = "throws",
      .smt =
          "; Both sides can only throw, so there is nothing to ask.\n(set-logic QF_BV)\n(assert false)\n(check-sat)\n"};
  LLVMContextRef context = NULL;
  Batch open_claims = {0}, proved = {.usual_timeout = PROVED_SECONDS}, unproved = {.usual_timeout = UNPROVED_SECONDS};
  EACH (item, groups) {
    Group *group = *item;
    const Quirk *quirk = group->first->quirk;
    const bool claimed = !group->failed && quirk_claims(quirk);
    const bool throws = claimed && both_only_throw(job, program, group);
    bool open = claimed && (!throws || quirk->assume); /* a precondition may yet be vacuous */
    if (claimed && !open)
      group->verdict = &both_throw;
    const bool trusted = (options->trust_library || group->is_implied) && quirk->layer == LAYER_LIBRARY;
    const bool names_llvm = group->needs.uses_outside || (quirk->instruction && quirk->layer == LAYER_USER);
    if (!open && (group->failed || !names_llvm || trusted))
      continue;
    context = context ? context : module_context(job);
    Claim claim;
    Closure closure = {&checker->libraries, options->cpu, .needs = &group->needs};
    group->failed = !claim_build(job, program, context, group->first, &closure, &claim);
    group->models = closure.models;
    group->flushes = closure.flushes;
    /* Code that came from elsewhere may never get to the throw. */
    if (claimed && !open && closure.has_other_code) {
      open = true;
      group->verdict = NULL;
    }
    if (options->shard_count > 1 && check_is_split(quirk) && !group->is_implied) {
      claim.part = options->shard - 1;
      claim.parts = options->shard_count;
      group->shard = arena_printf(job->arena, "%u/%u", options->shard, options->shard_count);
    }
    if (!throws && !group->failed)
      claim.unprovable = why_unprovable(job->arena, &closure, &claim);
    if (!group->failed && depends_on_backend(checker, group->first, &group->needs))
      find_twin(checker, group, open ? &claim : NULL);
    if (!open || group->failed)
      continue;
    group->replacements = closure.replacements;
    group->called = closure.called;
    if (quirk->layer == LAYER_LIBRARY) {
      group->key = arena_strdup(job->arena, prove_key(job->arena, &claim).hex);
      group->verdict = shipped_verdict(job->arena, group->key);
    }
    if (group->twin || (group->verdict && (trusted || (group->verdict->is_slow && !options->prove.timeout))))
      continue;
    Batch *batch = !group->verdict ? &open_claims : group->verdict->kind == VERDICT_TESTED ? &unproved : &proved;
    PUSH(job->arena, batch->claims, claim);
    PUSH(job->arena, batch->groups, group);
  }
  prove_batch(job, options->prove, open_claims);
  prove_batch(job, options->prove, proved);
  prove_batch(job, options->prove, unproved);
  EACH (group, groups)
    if ((*group)->twin)
      (*group)->verdict = (*group)->twin->verdict;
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
  ProveOptions plainly = options->prove;
  plainly.cross_check = plainly.exports = false;
  prove_batch(job, plainly, batch);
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

static const char *assume_of(Arena *arena, const Quirk *quirk) {
  const Function *assume = quirk->assume ? quirk->assume->typed : NULL;
  return assume && !assume->failed ? precondition(arena, assume) : NULL;
}

static const char *signature_of(const Quirk *quirk) {
  return quirk->signature ? quirk->signature->text : "(...) -> never";
}

/* ---- What a verdict rests on ---- */

static Member *enlist_beneath(Checker *checker, const Member *member, const Quirk *quirk) {
  return enlist(checker, &(Check){.quirk = quirk, .selection = member->check->selection}, true);
}

/* Decides the members from this one on, then those that they rest on, and so on. */
static void decide_from(Checker *checker, size_t next) {
  Arena *arena = checker->job->arena;
  while (next < checker->members.count) {
    decide(checker, checker->undecided);
    checker->undecided = (Groups){0};
    for (const size_t end = checker->members.count; next < end; next++) {
      Member *member = checker->members.items[next];
      const Selection *selection = member->check->selection;
      const Quirks quirks = rests_on(arena, member->check->quirk, selection->backend, member->group->replacements);
      EACH (quirk, quirks)
        PUSH(arena, member->rests_on, enlist_beneath(checker, member, *quirk));
    }
  }
}

/* The member itself, then all that it rests on, nearest first. */
static Members foundations_of(Arena *arena, Member *member) {
  Members all = {0};
  Table seen = {0};
  PUSH(arena, all, member);
  table_put_at(arena, &seen, member, member);
  for (size_t i = 0; i < all.count; i++)
    EACH (next, all.items[i]->rests_on)
      if (!table_get_at(&seen, *next)) {
        table_put_at(arena, &seen, *next, *next);
        PUSH(arena, all, *next);
      }
  return all;
}

static bool is_proved(const Group *group) {
  return !group->failed && group->verdict && group->verdict->kind == VERDICT_PROVED;
}

/* Where the member's own claim is proved, the farthest of its foundations that is not; else NULL. */
static const Group *weakest_of(Members foundations) {
  const Group *weakest = NULL;
  EACH (member, foundations)
    if (is_proved(foundations.items[0]->group) && !is_proved((*member)->group))
      weakest = (*member)->group;
  return weakest;
}

/* The evidence for a chain is that for its weakest link, so the inputs that count are those that were run on that. */
static const Verdict *weaken(Arena *arena, const Verdict *own, const Group *weakest) {
  const Quirk *quirk = weakest->first->quirk;
  const Verdict *link = weakest->verdict;
  const bool is_tested = !weakest->failed && link && link->kind == VERDICT_TESTED;
  Verdict verdict = *own;
  verdict.kind = VERDICT_TESTED;
  verdict.method = "sampling";
  verdict.inputs = is_tested ? link->inputs : own->inputs;
  verdict.unfinished = link && link->unfinished;
  verdict.reason = arena_printf(arena, "it rests on `%s` %s, which is %s; `%s` proves the rest", quirk->name,
                                signature_of(quirk), is_tested ? "only tested" : "not shown to hold", own->method);
  return arena_copy(arena, &verdict, sizeof verdict);
}

/* ---- Lemmas ---- */

static void try_lemmas(Checker *checker, Member *member);

/* Each is proved before it is used, so no proof goes round in a circle. */
static Quirks proved_callees(Checker *checker, const Member *member) {
  Arena *arena = checker->job->arena;
  Quirks lemmas = {0};
  EACH (callee, member->group->called) {
    bool suits = *callee != member->check->quirk;
    EACH (each, checker->members)
      suits &= (*each)->group != member->group || lemma_suits(*callee, (*each)->check->selection->backend);
    if (!suits)
      continue;
    const size_t first = checker->members.count;
    Member *lemma = enlist_beneath(checker, member, *callee);
    decide_from(checker, first);
    try_lemmas(checker, lemma);
    if (is_proved(lemma->group) && !lemma->group->flushes && !weakest_of(foundations_of(arena, lemma)))
      PUSH(arena, lemmas, *callee);
  }
  return lemmas;
}

/* Only a proof counts: a host side may be undefined where its device side is not. */
static void prove_by_lemmas(Checker *checker, const Member *member) {
  Job *job = checker->job;
  Group *group = member->group;
  Closure closure = {&checker->libraries, checker->options->cpu, &group->needs,
                     .lemmas = proved_callees(checker, member)};
  Claim claim;
  if (!closure.lemmas.count || !claim_build(job, checker->program, module_context(job), group->first, &closure, &claim))
    return;
  claim.unprovable = why_unprovable(job->arena, &closure, &claim);
  const Verdict *verdict = prove_claims(job, &checker->options->prove, &claim, 1);
  if (verdict && verdict->kind == VERDICT_PROVED) {
    group->verdict = verdict;
    group->lemmas = closure.lemmas;
  }
}

/* Gives a claim of the user's that is only tested a second chance. A claim excuses inputs where the device may flush.
 */
static void try_lemmas(Checker *checker, Member *member) {
  Group *group = member->group;
  const bool is_open = !group->failed && group->verdict && group->verdict->kind == VERDICT_TESTED;
  if (is_open && !group->has_tried_lemmas && !group->flushes && !group->shard &&
      member->check->quirk->layer != LAYER_LIBRARY) {
    group->has_tried_lemmas = true;
    prove_by_lemmas(checker, member);
  }
  const size_t first = checker->members.count;
  EACH (lemma, group->lemmas)
    PUSH(checker->job->arena, member->rests_on, enlist_beneath(checker, member, *lemma));
  decide_from(checker, first);
}

/* ---- Reporting ---- */

/* The back ends that share a quirk's code and its verdict. */
typedef struct {
  const Group *group;
  const Verdict *verdict;
  Strings backends, caveats;
  VEC(foible_given) given;
  size_t number; /* in the report, from 1 */
} Entry;

typedef VEC(Entry *) Entries;

static void add_given(Arena *arena, Entry *entry, const char *kind, const char *name) {
  EACH (given, entry->given)
    if (string_equal(given->kind, kind) && string_equal(given->name, name))
      return;
  if (name)
    PUSH(arena, entry->given, {kind, name});
}

static void add_backend(Arena *arena, Entry *entry, Members foundations) {
  const Member *own = foundations.items[0];
  const char *backend = own->check->selection->backend->name;
  if (strings_contain(entry->backends, backend))
    return;
  PUSH(arena, entry->backends, backend);
  add_given(arena, entry, "assume", assume_of(arena, own->check->quirk));
  EACH (model, own->group->models)
    add_given(arena, entry, "model", *model);
  if (!entry->verdict || (entry->verdict->kind != VERDICT_TESTED && entry->verdict->kind != VERDICT_PROVED))
    return;
  if (own->inexact.count)
    PUSH(arena, entry->caveats, arena_printf(arena, "%s (%s)", backend, strings_join(arena, own->inexact, ", ")));
  EACH (member, foundations) {
    const Quirk *quirk = (*member)->check->quirk;
    if (*member != own)
      add_given(arena, entry, "claim", quirk->name);
    add_given(arena, entry, "shard", (*member)->group->shard);
    if (quirk->trust)
      add_given(arena, entry, "assume", assume_of(arena, quirk));
    EACH (model, (*member)->group->models)
      add_given(arena, entry, "model", *model);
    const Verdict *verdict = ((*member)->group->twin ? (*member)->group->twin : (*member)->group)->verdict;
    for (size_t i = 0; verdict && i < verdict->calls.count; i++)
      add_given(arena, entry, "call", verdict->calls.items[i]);
    if ((*member)->group->flushes)
      add_given(arena, entry, "subnormals", backend);
  }
}

static Entry *join_entry(Arena *arena, Member *member, Table *by_identity, Entries *entries) {
  const Members foundations = foundations_of(arena, member);
  const Group *group = member->group->twin ? member->group->twin : member->group;
  const Group *weakest = weakest_of(foundations);
  const void *identity[] = {group, weakest ? weakest->first->quirk : NULL};
  Entry **entry = (Entry **)table_slot(arena, by_identity, (Bytes){(const char *)identity, sizeof identity});
  if (!*entry) {
    *entry = NEW(arena, Entry);
    **entry = (Entry){group, .verdict = weakest ? weaken(arena, group->verdict, weakest) : group->verdict};
    PUSH(arena, *entries, *entry);
  }
  add_backend(arena, *entry, foundations);
  return *entry;
}

static void report(Job *job, const CheckOptions *options, Entry *entry, Verdicts *verdicts) {
  Arena *arena = job->arena;
  const Quirk *quirk = entry->group->first->quirk;
  foible_verdict shown = {.name = quirk->name,
                          .signature = signature_of(quirk),
                          .backends = strings_terminated(arena, entry->backends),
                          .place = quirk->place,
                          .verdict = "unclaimed",
                          .assume = assume_of(arena, quirk),
                          .key = entry->group->key,
                          .given = entry->given.items,
                          .given_count = entry->given.count};
  if (entry->verdict && !verdict_report(job, options, entry->verdict, quirk, &shown))
    return;
  if (entry->caveats.count)
    shown.caveat =
        arena_printf(arena, "exact arithmetic is not promised on %s", strings_join(arena, entry->caveats, ", "));
  if (shown.caveat && quirk->layer == LAYER_USER)
    diag_add(job->diags, FOIBLE_NOTE, "unsupported", quirk->place, "`%s` relies on float operations: %s", quirk->name,
             shown.caveat);
  PUSH(arena, *verdicts, shown);
  entry->number = verdicts->count;
}

/* Whether it is an intrinsic that no back end lists as its own. */
static bool is_of_any_target(const Program *program, const char *name) {
  return string_starts(name, "llvm.") && !program_provides(program, name);
}

/* Puts each quirk's bound in its place, on the back ends for which a vendor's library is linked. */
static void take_bounds(Checker *checker, Checks checks) {
  EACH (check, checks) {
    const Backend *backend = check->selection->backend;
    const Quirk *bound = select_bound(check->quirk, backend);
    EACH (library, backend->libraries)
      if (bound && import_defines(checker->job, &checker->libraries, library->symbols))
        check->quirk = bound;
  }
}

void check_quirks(Job *job, const Program *program, const CheckOptions *options, Checks checks, Verdicts *verdicts) {
  Arena *arena = job->arena;
  if (!checks.count)
    return;
  Checker checker = {job, program, options, .libraries = {options->links, .altered = options->altered}};
  EACH (model, program->models)
    checker.models_operations |= !(*model)->is_shipped && ((*model)->code->kind == IMPL_INSTRUCTION ||
                                                           is_of_any_target(program, (*model)->name));
  if (options->decides_bounds)
    take_bounds(&checker, checks);
  Members asked = {0};
  EACH (check, checks)
    PUSH(arena, asked, enlist(&checker, check, false));
  const Groups groups = checker.undecided;
  decide_from(&checker, 0);
  for (size_t i = 0; i < checker.members.count; i++)
    try_lemmas(&checker, checker.members.items[i]);
  find_vacuous(job, program, options, groups);

  Table by_identity = {0};
  Entries entries = {0};
  Entries entry_of = {0};
  EACH (member, asked)
    PUSH(arena, entry_of, join_entry(arena, *member, &by_identity, &entries));
  EACH (entry, entries)
    if (!(*entry)->group->failed)
      report(job, options, *entry, verdicts);
  for (size_t i = 0; i < checks.count; i++) {
    const Entry *entry = entry_of.items[i];
    checks.items[i].verdict = entry->group->failed ? NULL : entry->verdict;
    checks.items[i].entry = entry->number;
  }
}
