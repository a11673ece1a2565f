#include "script/program/select.h"

#include <ctype.h>
#include <stdlib.h>

enum { RANK_UNGUARDED = 0, RANK_GUARDED = 1, RANK_OWN = 1 << 20, RANK_LAYER = 1 << 21, RANK_NONE = -1 };

enum { MOST_NEIGHBOURS = 8 << 20 };

/* RANK_OWN for the back end's own name, and one less for each `extends`. */
static long closeness(const Backend *backend, const char *name) {
  for (long rank = RANK_OWN; backend; backend = backend->extends, rank--)
    if (string_equal(backend->name, name))
      return rank;
  return RANK_NONE;
}

static long guard_rank(const Guard *guard, const Backend *backend) {
  if (!guard->versions_hold)
    return RANK_NONE;
  EACH (lack, guard->lacks)
    if (!backend_lacks(backend, *lack))
      return RANK_NONE;
  EACH (promise, guard->inexact)
    if (!strings_contain(backend->inexact, *promise))
      return RANK_NONE;
  if (!guard->backends.count)
    return guard->lacks.count || guard->inexact.count || guard->versions.count ? RANK_GUARDED : RANK_UNGUARDED;
  long best = RANK_NONE;
  EACH (name, guard->backends) {
    const long rank = closeness(backend, *name);
    best = rank > best ? rank : best;
  }
  return best;
}

static Impl *closest_device(const Quirk *quirk, const Backend *backend, long *best) {
  Impl *impl = NULL;
  *best = RANK_NONE;
  EACH (device, quirk->devices) {
    const long rank = device->backend ? closeness(backend, device->backend) : RANK_UNGUARDED;
    if (rank > *best) {
      *best = rank;
      impl = device->impl;
    }
  }
  return impl;
}

bool select_allows(const Quirk *quirk, const Backend *backend) {
  return !quirk->broken && guard_rank(&quirk->when, backend) != RANK_NONE;
}

Impl *select_device(const Quirk *quirk, const Backend *backend) {
  long rank = RANK_NONE;
  return select_allows(quirk, backend) ? closest_device(quirk, backend, &rank) : NULL;
}

const Quirk *select_bound(const Quirk *quirk, const Backend *backend) {
  for (; backend; backend = backend->extends)
    EACH (bound, quirk->bounds)
      if (string_equal(bound->backend, backend->name))
        return bound->claim;
  return NULL;
}

long select_rank(const Quirk *quirk, const Backend *backend) {
  long by_device = RANK_NONE;
  closest_device(quirk, backend, &by_device);
  const long by_guard = guard_rank(&quirk->when, backend);
  const long layer = quirk->fallback ? (long)quirk->layer : LAYER_USER + 1L + quirk->layer;
  return layer * RANK_LAYER + (by_guard > by_device ? by_guard : by_device);
}

static bool is_in_word(char letter) { return isalnum((unsigned char)letter) || (letter && strchr("_$.%", letter)); }

const char *select_code_name(Arena *arena, ImplKind kind, const char *name) {
  if (kind != IMPL_ASM)
    return name;
  Text text = {.arena = arena};
  const bool has_comments = strstr(name, "//");
  for (const char *at = name; *at;) {
    const size_t gap = strspn(at, " \t\r\n");
    const char last = text.size ? text.data[text.size - 1] : '\0';
    const bool breaks = memchr(at, '\n', gap) && last && at[gap];
    if (!gap)
      text_add(&text, at, 1);
    else if (breaks && (has_comments || !strchr(";{}", last))) /* there the end of a line means something */
      text_puts(&text, "\\n");
    else if (is_in_word(last) && is_in_word(at[gap]))
      text_puts(&text, " ");
    at += gap ? gap : 1;
  }
  return text_string(&text);
}

static bool is_model_of(const CodeModel *model, const char *name, const char *constraints) {
  if ((model->code->kind == IMPL_ASM) != (constraints != NULL) || !string_starts(name, model->name))
    return false;
  const char *rest = name + strlen(model->name);
  if (constraints)
    return !*rest && string_equal(constraints, model->code->constraints);
  return !*rest || (*rest == '.' && string_starts(name, "llvm."));
}

CodeModels select_models(Arena *arena, const Program *program, const Backend *backend, const char *name,
                         const char *constraints) {
  CodeModels found = {0};
  name = select_code_name(arena, constraints ? IMPL_ASM : IMPL_EXTERN, name);
  for (size_t i = program->models.count; i-- > 0;) {
    const CodeModel *model = program->models.items[i];
    if (is_model_of(model, name, constraints) && guard_rank(&model->when, backend) != RANK_NONE)
      PUSH(arena, found, model);
  }
  return found;
}

/* A quirk's bid for the calls of one symbol or instruction. */
typedef struct {
  const char *key;
  const Quirk *quirk;
  long rank;
  size_t order;
  const Quirk *beaten_by;
} Bid;

typedef VEC(Bid) Bids;

typedef struct {
  Selection *selection;
  Diags *diags;
} Contest;

static const char *signature_text(const Quirk *quirk) { return quirk->signature ? quirk->signature->text : ""; }

/* By key, then with no signature first, then with the highest rank first. */
static int compare_bids(const void *left, const void *right) {
  const Bid *a = left;
  const Bid *b = right;
  int order = strcmp(a->key, b->key);
  order = order ? order : strcmp(signature_text(a->quirk), signature_text(b->quirk));
  order = order ? order : (a->rank < b->rank) - (a->rank > b->rank);
  return order ? order : (a->order > b->order) - (a->order < b->order);
}

static void report_tie(const Contest *contest, const Bid *a, const Bid *b) {
  Diags *diags = contest->diags;
  const Quirk *first = a->order < b->order ? a->quirk : b->quirk;
  const Quirk *second = a->order < b->order ? b->quirk : a->quirk;
  Diagnostic *error = diag_error(diags, "ambiguous", second->place,
                                 "`%s` and an earlier `%s` match the same calls of `%s` with equal rank", second->name,
                                 first->name, b->key + strspn(b->key, "\n"));
  error->detail = arena_printf(diags->arena, "both apply on %s", contest->selection->backend->name);
  diag_notes(diags, error, second->trace);
  diag_note(diags, error, first->place, "the earlier definition is here");
  diag_notes(diags, error, first->trace);
  diag_help(diags, error, "remove one, or narrow its `when`, `sig` or `symbol` so that they no longer overlap");
}

static void challenge(const Contest *contest, const Bid *leader, Bid *bid) {
  if (!leader || leader->quirk == bid->quirk || bid->beaten_by || leader->rank < bid->rank)
    return;
  if (leader->rank == bid->rank)
    report_tie(contest, leader, bid);
  bid->beaten_by = leader->quirk;
}

static void settle_equal_keys(const Contest *contest, Bids bids) {
  const Bid *any_signature = NULL;
  const Bid *same_signature = NULL;
  EACH (bid, bids) {
    if (bid == bids.items || !string_equal(bid->key, bid[-1].key))
      any_signature = same_signature = NULL;
    if (!same_signature || same_signature->quirk->signature != bid->quirk->signature)
      same_signature = bid;
    if (!any_signature && !bid->quirk->signature)
      any_signature = bid;
    if (any_signature && any_signature->rank > same_signature->rank)
      challenge(contest, any_signature, bid);
    challenge(contest, same_signature, bid);
    challenge(contest, any_signature, bid);
  }
}

/* A user's pattern also ties with every other name or pattern that it covers. Those share its first letters, so they
 * are its neighbours in the sorted bids. */
static void find_covered_ties(const Contest *contest, Bids bids) {
  size_t neighbours = 0;
  EACH (wide, bids) {
    const size_t fixed = strcspn(wide->key, "*");
    if (!wide->key[fixed] || wide->quirk->layer != LAYER_USER || wide->beaten_by)
      continue;
    const Bid *other = wide;
    while (other > bids.items && strncmp(other[-1].key, wide->key, fixed) == 0)
      other--;
    for (; other < bids.items + bids.count && strncmp(other->key, wide->key, fixed) == 0; other++) {
      const Signature *a = wide->quirk->signature;
      const Signature *b = other->quirk->signature;
      if (other->quirk != wide->quirk && other->rank == wide->rank && !other->beaten_by && (!a || !b || a == b) &&
          !other->quirk->instruction && string_matches(other->key, wide->key))
        report_tie(contest, wide, other);
      neighbours++;
    }
    if (neighbours > MOST_NEIGHBOURS) {
      diag_error(contest->diags, "limit", wide->quirk->place, "too many patterns start alike to be checked for overlap")
          ->help = "spell out more of each `symbol` before its first `*`";
      return;
    }
  }
}

Selection *select_all(const Program *program, const Backend *backend, Arena *arena, Diags *diags) {
  Selection *selection = NEW(arena, Selection);
  selection->backend = backend;
  Bids bids = {0};
  for (size_t i = 0; i < program->quirks.count; i++) {
    const Quirk *quirk = program->quirks.items[i];
    if (!select_device(quirk, backend))
      continue;
    const long rank = select_rank(quirk, backend);
    EACH (symbol, quirk->symbols)
      PUSH(arena, bids, {*symbol, quirk, rank, i, NULL});
    if (quirk->instruction) /* no symbol holds a newline */
      PUSH(arena, bids, {arena_printf(arena, "\n%s", quirk->instruction), quirk, rank, i, NULL});
  }
  if (bids.count)
    qsort(bids.items, bids.count, sizeof *bids.items, compare_bids);
  const Contest contest = {selection, diags};
  settle_equal_keys(&contest, bids);
  find_covered_ties(&contest, bids);
  /* A quirk that wins any of its bids stays, and maps to itself. */
  EACH (bid, bids)
    if (table_get_at(&selection->beaten_by, bid->quirk) != bid->quirk)
      table_put_at(arena, &selection->beaten_by, bid->quirk, (void *)(bid->beaten_by ? bid->beaten_by : bid->quirk));
  EACH (quirk, program->quirks)
    if (table_get_at(&selection->beaten_by, *quirk) == *quirk)
      PUSH(arena, selection->winners, *quirk);
  return selection;
}

static bool stands_for(const Quirk *other, const Quirk *quirk) {
  if (other->signature && other->signature != quirk->signature)
    return false;
  EACH (symbol, quirk->symbols)
    if (strings_contain(other->symbols, *symbol))
      return true;
  return quirk->instruction && string_equal(other->instruction, quirk->instruction);
}

const Quirk *select_winner(const Selection *selection, const Quirk *quirk) {
  const Quirk *winner = table_get_at(&selection->beaten_by, quirk);
  if (winner)
    return winner;
  EACH (other, selection->winners)
    if (stands_for(*other, quirk) &&
        (!winner || select_rank(*other, selection->backend) > select_rank(winner, selection->backend)))
      winner = *other;
  return winner;
}

const Quirk *select_callee(const Selection *selection, const Quirk *caller, const Quirk *quirk) {
  const Quirk *winner = select_winner(selection, quirk);
  if (!caller || caller == quirk || winner == quirk || winner != select_winner(selection, caller))
    return winner;
  return select_device(quirk, selection->backend) ? quirk : NULL;
}
