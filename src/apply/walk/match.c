/* A name only suggests a quirk. The library's are for the languages' runtimes, and so never for what the program itself
 * names or defines. A script's are for one overload of the name, which its signature picks.
 *
 * Symbols are filed under what precedes their first `*`, and a name is looked up by each of its own beginnings that is
 * as long as one of those. */
#include "apply/walk/match.h"

#include "device/legalize/legal.h"
#include "ir/names.h"
#include "llvm/origin.h"

#include <stdlib.h>

typedef struct {
  const char *symbol;
  size_t quirk;
} Pattern;

typedef VEC(Pattern) Patterns;
typedef VEC(size_t) Numbers;

struct Matcher {
  Job *job;
  const Backend *backend;
  const Lowering *lowering;
  Quirks quirks, found;
  Table by_start;
  Numbers lengths, hits;
  LLVMModuleRef surveyed; /* the module that `overloads` is of */
  Table overloads;
};

static void add_pattern(Matcher *m, const char *symbol, size_t quirk) {
  Arena *arena = m->job->arena;
  const size_t length = strcspn(symbol, "*");
  Patterns **patterns = (Patterns **)table_slot(arena, &m->by_start, (Bytes){symbol, length});
  *patterns = *patterns ? *patterns : NEW(arena, Patterns);
  PUSH(arena, **patterns, {symbol, quirk});
  bool known = !symbol[length];
  EACH (other, m->lengths)
    known |= *other == length;
  if (!known)
    PUSH(arena, m->lengths, length);
}

Matcher *match_begin(Job *job, const Backend *backend, const Lowering *lowering, Quirks quirks) {
  Matcher *m = NEW(job->arena, Matcher);
  *m = (Matcher){job, backend, lowering, quirks, .found = {0}};
  for (size_t i = 0; i < quirks.count; i++) {
    const Quirk *quirk = quirks.items[i];
    /* The library's names are common words. A module asks for one of its quirks by what `lower` would call it. */
    if (quirk->layer == LAYER_LIBRARY && !quirk->has_symbol)
      add_pattern(m, quirk_lowered_name(quirk, job->arena), i);
    else
      EACH (symbol, quirk->symbols)
        add_pattern(m, *symbol, i);
  }
  return m;
}

static void look_up(Matcher *m, const char *name) {
  const size_t whole = strlen(name);
  /* An intrinsic is matched only by a symbol that says it means one. */
  const size_t least = whole && string_starts(name, "llvm.") ? strlen("llvm.") : 0;
  for (size_t i = 0; whole && i <= m->lengths.count; i++) {
    const size_t length = i < m->lengths.count ? m->lengths.items[i] : whole;
    const Patterns *patterns =
        length >= least && length <= whole ? table_find(&m->by_start, (Bytes){name, length}) : NULL;
    for (size_t j = 0; patterns && j < patterns->count; j++)
      if (string_matches(name, patterns->items[j].symbol))
        PUSH(m->job->arena, m->hits, patterns->items[j].quirk);
  }
}

static int compare_numbers(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static bool admits(const Quirk *quirk, LLVMValueRef symbol) {
  return (!quirk->fallback || LLVMIsDeclaration(symbol)) &&
         (!quirk->noreturn ||
          (LLVMIsAFunction(symbol) && module_has_attribute(symbol, MODULE_FUNCTION_INDEX, "noreturn")));
}

/* The quirks that any of the names suggests, in the order of definition. */
static Quirks suggested(Matcher *m, Arena *arena, const Names *names, LLVMValueRef symbol) {
  m->hits.count = 0;
  look_up(m, names->raw);
  if (names->source != names->raw)
    look_up(m, names->source);
  if (names->full != names->source)
    look_up(m, names->full);
  if (m->hits.count > 1)
    qsort(m->hits.items, m->hits.count, sizeof(size_t), compare_numbers);
  Quirks quirks = {0};
  for (size_t i = 0; i < m->hits.count; i++)
    if ((!i || m->hits.items[i] != m->hits.items[i - 1]) && admits(m->quirks.items[m->hits.items[i]], symbol))
      PUSH(arena, quirks, m->quirks.items[m->hits.items[i]]);
  return quirks;
}

/* A function, with the quirks that it suggests. */
typedef struct {
  Matcher *matcher;
  Arena *arena;
  LLVMValueRef function;
  Names names;
  Quirks quirks;
} Subject;

static Subject subject_of(Matcher *m, Arena *arena, LLVMValueRef function) {
  const Names names = names_of(arena, function);
  return (Subject){m, arena, function, names, suggested(m, arena, &names, function)};
}

static bool fits(const Subject *s, const Quirk *quirk) { return fit_matches(s->matcher->lowering, quirk, s->function); }

static Agreement agreement(const Subject *s, const Quirk *quirk) {
  return quirk->signature ? names_agreement(s->arena, s->function, quirk->signature) : AGREEMENT_UNTOLD;
}

/* Whether a symbol of the quirk can mean no other function. */
static bool is_spelled_out(const Subject *s, const Quirk *quirk) {
  return strings_contain(quirk->symbols, s->names.raw) ||
         (s->names.language == LANGUAGE_CXX && strings_contain(quirk->symbols, s->names.full));
}

/* Julia puts a trap after a call that it knows not to return. */
static bool goes_on_after(LLVMValueRef call) {
  LLVMValueRef next = LLVMGetNextInstruction(call);
  return !LLVMIsAUnreachableInst(next) && !string_equal(edit_callee_name(next), "llvm.trap");
}

/* Of a function that is only declared, its callers may tell. */
static bool may_return(const Subject *s) {
  if (module_has_attribute(s->function, MODULE_FUNCTION_INDEX, "noreturn"))
    return false;
  bool returns = false;
  if (LLVMIsDeclaration(s->function)) {
    const Values calls = edit_calls(s->arena, s->function);
    EACH (call, calls)
      returns |= LLVMIsACallInst(*call) && goes_on_after(*call);
    return returns;
  }
  const Blocks blocks = graph_reverse_postorder(s->arena, s->function);
  EACH (block, blocks)
    returns |= LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(*block)) != NULL;
  return returns;
}

static bool library_means_throw(const Subject *s, const Quirk *quirk) {
  if (!names_are_runtimes(&s->names))
    return false;
  if (!LLVMIsDeclaration(s->function))
    return names_runtime_defines(&s->names, s->function) && !may_return(s);
  /* A pattern may take in a function that only has a name like a throw's. */
  return strings_contain(quirk->symbols, s->names.source) || strings_contain(quirk->symbols, s->names.raw) ||
         !may_return(s);
}

static bool library_means(const Subject *s, const Quirk *quirk) {
  if (!quirk->signature)
    return library_means_throw(s, quirk);
  if (!LLVMIsDeclaration(s->function) && LLVMGetLinkage(s->function) != LLVMAvailableExternallyLinkage)
    return false;
  if (!fits(s, quirk))
    return false;
  if (s->names.language == LANGUAGE_C)
    return names_are_runtimes(&s->names) || string_equal(s->names.raw, quirk_lowered_name(quirk, s->arena));
  if (strings_match(s->matcher->backend->provides, s->names.raw))
    return false;
  if (is_spelled_out(s, quirk))
    return true;
  /* C++ reserves the C library's names only with their own parameters. That is how OpenCL C declares them. */
  return agreement(s, quirk) >= (names_are_runtimes(&s->names) ? AGREEMENT_UNTOLD : AGREEMENT_WHOLLY);
}

/* The functions of one name that the definitions of one quirk fit. */
typedef struct {
  Agreement best;
  size_t count;
} Overloads;

static Overloads **overloads_slot(const Subject *s, const Quirk *quirk) {
  const char *key = arena_printf(s->arena, "%s\n%s\n%s", quirk->name, quirk->signature->text, s->names.source);
  return (Overloads **)table_slot(s->matcher->job->arena, &s->matcher->overloads, bytes_of(key));
}

static void survey_overloads(Matcher *m, LLVMModuleRef module) {
  m->surveyed = module;
  m->overloads = (Table){0};
  Arena scratch = arena_make(m->job->arena->heap);
  EACH_FUNCTION (function, module) {
    const Subject s = subject_of(m, &scratch, function);
    EACH (quirk, s.quirks) {
      if ((*quirk)->layer == LAYER_LIBRARY || !(*quirk)->signature || !fits(&s, *quirk))
        continue;
      Overloads **overloads = overloads_slot(&s, *quirk);
      if (!*overloads)
        *overloads = NEW(m->job->arena, Overloads);
      const Agreement own = agreement(&s, *quirk);
      if (own > (*overloads)->best)
        (*overloads)->best = own;
      (*overloads)->count++;
    }
    arena_free(&scratch);
  }
}

static Overloads overloads_of(const Subject *s, const Quirk *quirk) {
  if (s->names.language == LANGUAGE_C)
    return (Overloads){0};
  if (s->matcher->surveyed != LLVMGetGlobalParent(s->function))
    survey_overloads(s->matcher, LLVMGetGlobalParent(s->function));
  const Overloads *overloads = *overloads_slot(s, quirk);
  return overloads ? *overloads : (Overloads){0};
}

/* One of several definitions of a name, as a generic loop makes them, gives way to another that suits better. */
static bool gives_way(const Subject *s, const Quirk *quirk) {
  EACH (other, s->quirks) {
    if (*other == quirk || !string_equal((*other)->name, quirk->name) || !fits(s, *other))
      continue;
    if (!fits(s, quirk))
      return true;
    if ((*other)->layer == LAYER_USER && (*other)->signature && (*other)->signature != quirk->signature &&
        agreement(s, *other) > agreement(s, quirk))
      return true;
  }
  return false;
}

static bool takes_integers(const Signature *signature) {
  bool any = false;
  EACH (param, signature->params)
    any |= (*param)->kind == TYPE_INT;
  return any;
}

typedef enum {
  MEANT,
  NOT_MEANT,
  MISFIT,      /* LLVM's types differ */
  OTHER_TYPES, /* only the source's do, and the module has no overload that suits better */
  TWIN         /* the module has several such functions, and does not say which has what signs */
} Meaning;

static Meaning script_means(const Subject *s, const Quirk *quirk) {
  if (!quirk->signature)
    return MEANT;
  if (gives_way(s, quirk))
    return NOT_MEANT;
  if (is_spelled_out(s, quirk))
    return fits(s, quirk) ? MEANT : MISFIT;
  if (!fits(s, quirk))
    return overloads_of(s, quirk).best > AGREEMENT_DIFFERS ? NOT_MEANT : MISFIT;
  const Agreement own = agreement(s, quirk);
  if (own == AGREEMENT_WHOLLY)
    return MEANT;
  const Overloads overloads = overloads_of(s, quirk);
  if (overloads.best > own)
    return NOT_MEANT;
  if (own == AGREEMENT_DIFFERS)
    return OTHER_TYPES;
  const bool is_twin = s->names.language == LANGUAGE_RUST && own == AGREEMENT_UNTOLD && overloads.count > 1;
  return is_twin && takes_integers(quirk->signature) ? TWIN : MEANT;
}

static Meaning meaning_of(const Subject *s, const Quirk *quirk) {
  if (!LLVMIsAFunction(s->function))
    return quirk->layer == LAYER_USER || names_are_runtimes(&s->names) ? MEANT : NOT_MEANT;
  if (quirk->layer == LAYER_USER)
    return script_means(s, quirk);
  return library_means(s, quirk) ? MEANT : NOT_MEANT;
}

/* A plain overlay says nothing of what its function does, so its types may only be a way to pass the bits. */
static bool replaces(const Quirk *quirk, Meaning meaning) {
  return meaning == MEANT || (meaning == OTHER_TYPES && !quirk_claims(quirk));
}

Quirks match_all(Matcher *m, LLVMValueRef function) {
  Arena scratch = arena_make(m->job->arena->heap);
  const Subject s = subject_of(m, &scratch, function);
  m->found.count = 0;
  EACH (quirk, s.quirks)
    if (meaning_of(&s, *quirk) != NOT_MEANT)
      PUSH(m->job->arena, m->found, *quirk);
  arena_free(&scratch);
  return m->found;
}

bool match_replaces(Matcher *m, const Quirk *quirk, LLVMValueRef function) {
  Arena scratch = arena_make(m->job->arena->heap);
  const Subject s = subject_of(m, &scratch, function);
  const bool result = replaces(quirk, meaning_of(&s, quirk));
  arena_free(&scratch);
  return result;
}

static void report_doubt(const Subject *s, const Quirk *quirk, Meaning meaning) {
  Diags *diags = s->matcher->job->diags;
  const char *name = origin_name(s->arena, s->function);
  /* A claim is that nothing changes, so the module's own definition serves as well. */
  const bool keeps = meaning != MISFIT && quirk_claims(quirk) && !LLVMIsDeclaration(s->function);
  const char *outcome = keeps ? ", so that is left as it is" : "";
  const foible_severity severity = keeps || replaces(quirk, meaning) ? FOIBLE_WARNING : FOIBLE_ERROR;
  Diagnostic *said = NULL;
  if (meaning == TWIN)
    said = diag_add(diags, severity, "ambiguous", quirk->place, "`%s` may be for another instance of `%s` than %s%s",
                    quirk->name, name, s->names.raw, outcome);
  else
    said = diag_add(diags, severity, "stale", quirk->place, "`%s` does not fit `%s`, which it matches%s", quirk->name,
                    name, outcome);
  said->detail = arena_printf(diags->arena, "quirk    %s\nfunction %s", quirk->signature->text,
                              skeleton_signature(s->arena, s->function));
  diag_notes(diags, said, quirk->trace);
  diag_help(diags, said, "%s",
            meaning == TWIN ? "compile with debug information, which has their types, or give one mangled `symbol`"
                            : "change its `sig`, or narrow its `symbol`");
}

static void report_ambiguous(Matcher *m, const Quirk *first, const Quirk *second, LLVMValueRef function) {
  Diags *diags = m->job->diags;
  Diagnostic *error =
      diag_error(diags, "ambiguous", second->place, "`%s` and `%s` both match `%s` on %s, with equal rank", first->name,
                 second->name, origin_name(m->job->arena, function), m->backend->name);
  diag_notes(diags, error, second->trace);
  diag_note(diags, error, first->place, "`%s` is defined here", first->name);
  diag_notes(diags, error, first->trace);
  diag_help(diags, error, "narrow one `symbol`, or give one a `when`");
}

const Quirk *match_choose(Matcher *m, LLVMValueRef function) {
  Arena scratch = arena_make(m->job->arena->heap);
  const Subject s = subject_of(m, &scratch, function);
  const Quirk *best = NULL, *tied = NULL;
  Strings reported = {0};
  EACH (at, s.quirks) {
    const Quirk *quirk = *at;
    const Meaning meaning = meaning_of(&s, quirk);
    if (meaning != MEANT && meaning != NOT_MEANT && !strings_contain(reported, quirk->name)) {
      PUSH(&scratch, reported, quirk->name);
      report_doubt(&s, quirk, meaning);
    }
    if (!replaces(quirk, meaning))
      continue;
    const long lead = best ? select_rank(quirk, m->backend) - select_rank(best, m->backend) : 1;
    if (lead > 0) {
      best = quirk;
      tied = NULL;
    } else if (!lead) {
      tied = quirk;
    }
  }
  if (tied)
    report_ambiguous(m, best, tied, function);
  arena_free(&scratch);
  return best;
}
