/* Symbols are filed under what precedes their first `*`, and a name is looked up by each of its own beginnings that is
 * as long as one of those. */
#include "apply/match.h"

#include "device/origin.h"
#include "device/steps.h"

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
    EACH (symbol, quirk->symbols)
      add_pattern(m, *symbol, i);
    /* A module can ask the library for one signature of a name, by declaring what `lower` would call it. */
    if (quirk->layer == LAYER_LIBRARY && quirk->signature && !quirk->has_symbol)
      add_pattern(m, quirk_lowered_name(quirk, job->arena), i);
  }
  return m;
}

static void look_up(Matcher *m, const char *name) {
  const size_t whole = name ? strlen(name) : 0;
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

/* Julia ends each name with a number that changes from run to run. NULL for any other name. */
static const char *without_number(Arena *arena, const char *name) {
  const char *last = string_starts(name, "j_") || string_starts(name, "julia_") ? strrchr(name, '_') : NULL;
  return last && last[1] && !last[1 + strspn(last + 1, "0123456789")] ? arena_copy(arena, name, (size_t)(last - name))
                                                                      : NULL;
}

static bool admits(const Quirk *quirk, LLVMValueRef symbol) {
  return (!quirk->fallback || LLVMIsDeclaration(symbol)) &&
         (!quirk->noreturn ||
          (LLVMIsAFunction(symbol) && module_has_attribute(symbol, MODULE_FUNCTION_INDEX, "noreturn")));
}

Quirks match_all(Matcher *m, LLVMValueRef function) {
  Arena scratch = arena_make(m->job->arena->heap);
  const char *name = module_name_of(function);
  m->hits.count = m->found.count = 0;
  look_up(m, name);
  look_up(m, origin_demangle(&scratch, name, false));
  look_up(m, origin_demangle(&scratch, name, true));
  look_up(m, without_number(&scratch, name));
  arena_free(&scratch);
  if (m->hits.count > 1)
    qsort(m->hits.items, m->hits.count, sizeof(size_t), compare_numbers);
  for (size_t i = 0; i < m->hits.count; i++)
    if ((!i || m->hits.items[i] != m->hits.items[i - 1]) && admits(m->quirks.items[m->hits.items[i]], function))
      PUSH(m->job->arena, m->found, m->quirks.items[m->hits.items[i]]);
  return m->found;
}

/* Julia has one name for the methods at signed and unsigned types, and only its attributes tell them apart. */
static bool differs_in_sign(const Quirk *quirk, LLVMValueRef function) {
  size_t next = 0;
  bool differs = false;
  for (unsigned i = 1; string_starts(module_name_of(function), "j_") && i <= LLVMCountParams(function); i++)
    if (!module_has_attribute(function, i, "swiftself") && !module_has_attribute(function, i, "sret") &&
        next < quirk->signature->params.count)
      differs |=
          module_has_attribute(function, i, quirk->signature->params.items[next++]->is_signed ? "zeroext" : "signext");
  return differs;
}

/* The library knows nothing of this module: a function that the module defines, or that the device provides, is not
 * the library's to replace just for having the name of one of its quirks. */
static bool is_meant(const Matcher *m, const Quirk *quirk, LLVMValueRef function) {
  if (quirk->layer == LAYER_USER || !quirk->signature)
    return true;
  if (differs_in_sign(quirk, function))
    return false;
  if (LLVMIsDeclaration(function))
    return !string_starts(module_name_of(function), "_Z") ||
           !strings_match(m->backend->provides, module_name_of(function));
  return LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage ||
         (quirk->has_symbol && !strings_contain(quirk->symbols, origin_name(m->job->arena, function)));
}

/* One of several definitions of a name, as a generic loop makes them, need not fit if another does. */
static void report_stale(Matcher *m, Quirks found, LLVMValueRef function) {
  Arena *arena = m->job->arena;
  Strings settled = {0};
  EACH (quirk, found)
    if (fit_matches(m->lowering, *quirk, function))
      PUSH(arena, settled, (*quirk)->name);
  EACH (at, found) {
    const Quirk *quirk = *at;
    if (quirk->layer == LAYER_LIBRARY || strings_contain(settled, quirk->name))
      continue;
    PUSH(arena, settled, quirk->name);
    Diagnostic *error = diag_error(m->job->diags, "stale", quirk->place, "`%s` does not fit `%s`, which it matches",
                                   quirk->name, origin_name(arena, function));
    error->detail =
        arena_printf(arena, "quirk    %s\nfunction %s", quirk->signature->text, skeleton_signature(arena, function));
    diag_notes(m->job->diags, error, quirk->trace);
    diag_help(m->job->diags, error, "change its `sig`, or narrow its `symbol`");
  }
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
  const Quirks found = match_all(m, function);
  const Quirk *best = NULL, *tied = NULL;
  bool all_fit = true;
  EACH (quirk, found) {
    const bool fits = fit_matches(m->lowering, *quirk, function);
    all_fit &= fits;
    if (!fits || !is_meant(m, *quirk, function))
      continue;
    const long lead = best ? select_rank(*quirk, m->backend) - select_rank(best, m->backend) : 1;
    tied = lead > 0 ? NULL : lead ? tied : *quirk;
    best = lead > 0 ? *quirk : best;
  }
  if (!all_fit)
    report_stale(m, found, function);
  if (tied)
    report_ambiguous(m, best, tied, function);
  return best;
}
