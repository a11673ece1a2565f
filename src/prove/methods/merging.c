/* The method that finds what the sides have in common, though they spell it differently. Terms that have the same
 * values on some samples are taken from the bottom up; a small question shows whether two are equal, and if so they
 * become one, and then so does all that is built on them alike. That follows a loop pass by pass, and gets products
 * with equal operands out of a solver's way. Floats that are still apart are then compared by their operands.
 *
 * Samples only suggest. A term replaces another once the SAT solver has shown them equal for all values of what they
 * share, so the question keeps its value, or where floats are compared by their operands, can only gain solutions. */
#include "prove/algebra/algebra.h"
#include "prove/execute/sample.h"
#include "prove/methods/methods.h"
#include "prove/sat/blast.h"

enum {
  POINTS = 192,
  MOST_TERMS = 20000,
  MOST_TRIES = 3,
  CONFLICTS = 3000,
  LAST_CONFLICTS = 100000,
  SHARED_DEPTH = 4,
  FEW_SUMS = 1,
  FEW_ROUNDINGS = 5
};

/* What the samples show of a term. */
typedef struct {
  uint64_t hash;    /* of its values as numbers */
  Bits ones, zeros; /* the bits that have been that */
} Signature;

typedef struct {
  Arena *arena;
  const Signature *signatures; /* by id */
  Table classes;               /* for each hash, a TermList of those that have it and are not known to be equal */
  size_t merges;
} Merger;

static const Signature *sign_terms(Trial *trial, Term *goal) {
  Arena *arena = trial->arena;
  const TermList terms = term_closure(arena, &goal, 1);
  Sampler sampler = sample_start(arena, &trial->model, 3);
  Bits *variables = NEW_ARRAY(arena, Bits, goal->owner->variables);
  Signature *signatures = NEW_ARRAY(arena, Signature, goal->id + 1);
  for (uint64_t point = 0; point < POINTS; point++) {
    const Bits *args = sample_next(&sampler)->args;
    EACH (term, terms) {
      const uint64_t number = (*term)->prim.detail;
      if ((*term)->prim.op == P_VARIABLE)
        variables[number] = (number < trial->model.params.count ? args[number] : interpret_mix(point << 32 | number)) &
                            term_most(*term);
    }
    Arena scratch = arena_make(arena->heap);
    const Bits *values = term_evaluate(&scratch, &goal, 1, variables);
    EACH (term, terms) {
      const Bits value = values[(*term)->id];
      Signature *signature = &signatures[(*term)->id];
      *signature =
          (Signature){interpret_mix(interpret_mix(signature->hash + (uint64_t)value + 1) + (uint64_t)(value >> 64)),
                      signature->ones | value, signature->zeros | ~value};
    }
    arena_free(&scratch);
  }
  return signatures;
}

static Answer search(Arena *arena, Term *goal, unsigned conflicts, Bits *variables) {
  const size_t sums = term_count_uses(arena, goal, PRIM_FLOAT_SUM);
  if (term_is(goal, 0) || (sums && blast_search(blast_start(arena, HIDES_SUMS), goal, conflicts, NULL) == ANSWER_NONE))
    return ANSWER_NONE;
  return variables || sums <= FEW_SUMS ? blast_search(blast_start(arena, HIDES_PRODUCTS), goal, conflicts, variables)
                                       : ANSWER_UNKNOWN;
}

static bool leaves_nan_open(const Term *term) { return prim_is(term->prim.op, PRIM_ROUNDS); }

/* Which NaN arithmetic gives may change as terms are rewritten, so no equality may rest on it. */
static Term *copy_of(const Term *term, Term *const in[3]) {
  Term *copy = term_make(term->prim, in[0], in[1], in[2]);
  if (!leaves_nan_open(term))
    return copy;
  Term *any = term_variable(copy->owner, term_width(copy));
  return term_ite(term_is_nan(copy), term_ite(term_is_nan(any), any, term_like(any, real_nan(term_width(any)))), copy);
}

/* A copy of `a != b` in which what both are made of is taken apart `depth` levels, and is unknown from there down. */
static Term *local_difference(Arena *arena, Term *a, Term *b, unsigned depth) {
  const TermList terms = term_closure(arena, (Term *[]){a, b}, 2);
  const size_t count = terms.items[terms.count - 1]->id + 1;
  unsigned *sides = NEW_ARRAY(arena, unsigned, count);
  unsigned *below = NEW_ARRAY(arena, unsigned, count); /* the longest chain of shared terms above it */
  sides[a->id] |= 1;
  sides[b->id] |= 2;
  for (size_t at = terms.count; at-- > 0;) {
    const Term *term = terms.items[at];
    below[term->id] += sides[term->id] == 3;
    for (size_t i = 0; sides[term->id] && below[term->id] <= depth && i < COUNT(term->in) && term->in[i]; i++) {
      const size_t id = term->in[i]->id;
      below[id] = sides[id] && below[id] < below[term->id] ? below[id] : below[term->id];
      sides[id] |= sides[term->id];
    }
  }
  Terms *local = NEW(arena, Terms);
  local->arena = arena;
  Term **copies = NEW_ARRAY(arena, Term *, count);
  EACH (at, terms) {
    const Term *term = *at;
    Term *in[3] = {0};
    if (!sides[term->id])
      continue;
    for (size_t i = 0; below[term->id] <= depth && i < COUNT(in) && term->in[i]; i++)
      in[i] = copies[term->in[i]->id];
    copies[term->id] = in[0] ? copy_of(term, in) : term_unknown_like(local, term);
  }
  /* Nothing looks at which NaN such a term gives, so any NaN may stand for it. Any other term needs its very bits. */
  if (leaves_nan_open(a) && term_width(a) == term_width(b))
    return term_not(term_op(P_FSAME, copies[a->id], copies[b->id]));
  const unsigned width = term_width(a) > term_width(b) ? term_width(a) : term_width(b);
  return term_ne(term_resize(copies[a->id], width, false), term_resize(copies[b->id], width, false));
}

bool merging_may_replace(Arena *arena, Term *a, Term *b) {
  Answer answer = ANSWER_FOUND;
  for (unsigned depth = 0; answer == ANSWER_FOUND && depth <= SHARED_DEPTH; depth += SHARED_DEPTH) {
    Arena scratch = arena_make(arena->heap);
    Term *differs = local_difference(&scratch, a, b, depth);
    if (term_count_uses(&scratch, differs, PRIM_PRODUCT))
      differs = algebra_settle_equalities(&scratch, differs);
    answer = term_count_uses(&scratch, differs, PRIM_ROUNDS) > FEW_ROUNDINGS
                 ? ANSWER_UNKNOWN
                 : search(&scratch, differs, CONFLICTS, NULL);
    arena_free(&scratch);
  }
  return answer == ANSWER_NONE;
}

/* A difference or a choice often has fewer bits than its operands tell, and what follows may rest on that. */
static Term *narrowed(const Merger *merger, Term *term, Bits seen) {
  const Bits mask = bits_mask(bits_length(seen));
  if ((term->prim.op != P_ITE && term->prim.op != P_SUB) || !(term_most(term) & ~mask))
    return term;
  Term *narrow = term_and(term, term_like(term, mask));
  return merging_may_replace(merger->arena, term, narrow) ? narrow : term;
}

static Term *merge(const Term *old, Term *term, void *data) {
  Merger *merger = data;
  Arena *arena = merger->arena;
  const Signature *signature = &merger->signatures[old->id];
  if (!(signature->ones & signature->zeros) || term_is_constant(term))
    return term;
  void **slot = table_slot(arena, &merger->classes, (Bytes){(const char *)&signature->hash, sizeof signature->hash});
  TermList *known = *slot = *slot ? *slot : NEW(arena, TermList);
  EACH (other, *known)
    if (term_resize(*other, term_width(term), false) == term)
      return term;
  for (size_t i = 1; i <= known->count && i <= MOST_TRIES; i++)
    if (merging_may_replace(merger->arena, term, known->items[known->count - i])) {
      merger->merges++;
      return term_resize(known->items[known->count - i], term_width(term), false);
    }
  term = narrowed(merger, term, signature->ones);
  PUSH(arena, *known, term);
  return term;
}

/* One bit of the quotient a step, as a loop that divides would go. */
static Term *divide_in_steps(const Term *old, Term *term, void *data) {
  (void)old;
  (void)data;
  if ((term->prim.op != P_UDIV && term->prim.op != P_UREM) || term_is_constant(term->in[1]))
    return term;
  /* By zero each step fits, which gives all ones and leaves the dividend, as the primitives do. */
  Term *divisor = term->in[1];
  Term *rest = term_like(term, 0);
  Term *quotient = NULL;
  for (unsigned bit = term_width(term); bit-- > 0;) {
    rest = term_or(term_op(P_SHL, rest, term_like(rest, 1)),
                   term_resize(term_extract(term->in[0], bit, 1), term_width(term), false));
    Term *fits = term_ule(divisor, rest);
    rest = term_ite(fits, term_sub(rest, divisor), rest);
    rest = term_and(rest, term_like(rest, bits_mask(term_width(term) - bit)));
    quotient = quotient ? term_concat(quotient, fits) : fits;
  }
  return term->prim.op == P_UDIV ? quotient : rest;
}

/* What follows a loop works on a choice among its passes. Done for each pass instead, it may be what that pass does. */
static Term *distribute(const Term *old, Term *term, void *data) {
  Term *const *in = term->in;
  if ((term->prim.op != P_MUL && term->prim.op != P_FMUL) || in[0] == in[1] || in[0]->prim.op != P_ITE ||
      in[1]->prim.op != P_ITE || in[0]->in[0] != in[1]->in[0])
    return term;
  return term_ite(in[0]->in[0], distribute(old, term_op(term->prim.op, in[0]->in[1], in[1]->in[1]), data),
                  distribute(old, term_op(term->prim.op, in[0]->in[2], in[1]->in[2]), data));
}

/* ---- Operands that are equal only where they are used ---- */

typedef struct {
  Arena *arena;
  Table known; /* for each pair of terms, when they are alike */
} Likeness;

static bool is_computed(const Term *term, unsigned depth) {
  return leaves_nan_open(term) || (depth && term->prim.op == P_ITE &&
                                   (is_computed(term->in[1], depth - 1) || is_computed(term->in[2], depth - 1)));
}

/* A condition under which two floats are the same, as they come from the same operations on the same floats. */
static Term *alike(Likeness *likeness, Term *a, Term *b) {
  Term *const pair[] = {a, b};
  const Bytes key = {(const char *)pair, sizeof pair};
  Term *when = table_find(&likeness->known, key);
  const Prim op = a->prim.op;
  if (when || a == b || likeness->known.count > MOST_TERMS)
    return when ? when : term_bool(a->owner, a == b);
  if (op == P_ITE && is_computed(a, SHARED_DEPTH)) {
    when = term_ite(a->in[0], alike(likeness, a->in[1], b), alike(likeness, a->in[2], b));
  } else if (b->prim.op == P_ITE && is_computed(b, SHARED_DEPTH)) {
    when = alike(likeness, b, a);
  } else if (op == b->prim.op && prim_is(op, PRIM_BASIC)) {
    when = term_and(alike(likeness, a->in[0], b->in[0]), alike(likeness, a->in[1], b->in[1]));
    if (prim_commutes(op))
      when = term_or(when, term_and(alike(likeness, a->in[0], b->in[1]), alike(likeness, a->in[1], b->in[0])));
  } else {
    when = leaves_nan_open(a) || leaves_nan_open(b) ? term_bool(a->owner, false) : term_op(P_FSAME, a, b);
  }
  *table_slot(likeness->arena, &likeness->known, key) = when;
  return when;
}

/* "The same" becomes true where the floats are alike, and anything at all elsewhere. The truth is one such choice. */
static Term *compare_by_operands(const Term *old, Term *term, void *likeness) {
  (void)old;
  return term->prim.op == P_FSAME ? term_or(alike(likeness, term->in[0], term->in[1]), term_variable(term->owner, 1))
                                  : term;
}

Answer merging_search(Trial *trial, Term *goal, Bits *variables) {
  const bool loops = trial->question && trial->question->passes;
  if (loops && term_count_uses(trial->arena, goal, PRIM_UNSIGNED_DIVISION) <= 2)
    goal = term_rewrite(trial->arena, goal, divide_in_steps, NULL);
  goal = term_rewrite(trial->arena, goal, distribute, NULL);
  Merger merger = {trial->arena, sign_terms(trial, goal), .merges = 0};
  goal = term_prune(term_rewrite(trial->arena, goal, merge, &merger));
  Term *weaker = term_rewrite(trial->arena, goal, compare_by_operands, &(Likeness){trial->arena, {0}});
  if (weaker != goal &&
      blast_search(blast_start(trial->arena, HIDES_SUMS), weaker, LAST_CONFLICTS, NULL) == ANSWER_NONE)
    return ANSWER_NONE;
  const Answer answer = search(trial->arena, goal, merger.merges ? LAST_CONFLICTS : CONFLICTS, variables);
  /* With no product to hide, a longer search would only repeat that of `solver`. */
  if (answer != ANSWER_UNKNOWN || !term_count_uses(trial->arena, goal, PRIM_NONLINEAR))
    return answer;
  return blast_solve(trial->arena, HIDES_PRODUCTS, goal, variables);
}

static bool is_of_a_size(Trial *trial) {
  return trial_is_provable(trial) && term_closure(trial->arena, &question_of(trial)->fails, 1).count < MOST_TERMS;
}

static void solve(Trial *trial) { question_pursue(trial, merging_search); }

const Method METHOD_MERGING = {"merging", .applies = is_of_a_size, solve, .delay = 0.004, .share = 3};
