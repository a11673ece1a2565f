/* Makes terms: folds constants, orders operands that commute, simplifies, and looks the result up. */
#include "prove/term/term.h"

#include "base/table.h"

static size_t hash_of(const Term *term) {
  uint64_t hash = term->prim.op + ((uint64_t)term->prim.width << 8) + (term->prim.detail << 16);
  for (size_t i = 0; i < 3 && term->in[i]; i++)
    hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U + term->in[i]->id;
  if (term_is_constant(term))
    hash += ((uint64_t)term->ones + (uint64_t)(term->ones >> 64) * 31) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
  return hash >> 24;
}

static bool same(const Term *a, const Term *b) {
  return a->prim.op == b->prim.op && a->prim.width == b->prim.width && a->prim.detail == b->prim.detail &&
         a->in[0] == b->in[0] && a->in[1] == b->in[1] && a->in[2] == b->in[2] &&
         (!term_is_constant(a) || a->ones == b->ones);
}

static void enter(Terms *terms, Term *term) {
  Term **bucket = &terms->buckets[hash_of(term) & (terms->capacity - 1)];
  term->next_in_bucket = *bucket;
  *bucket = term;
}

static void grow(Terms *terms) {
  Term **old = terms->buckets;
  const size_t old_capacity = terms->capacity;
  terms->capacity = old_capacity ? old_capacity * 4 : 64;
  terms->buckets = NEW_ARRAY(terms->arena, Term *, terms->capacity);
  for (size_t i = 0; i < old_capacity; i++)
    for (Term *term = old[i], *next = NULL; term; term = next) {
      next = term->next_in_bucket;
      enter(terms, term);
    }
}

static Term *intern(const Term *wanted) {
  Terms *terms = wanted->owner;
  if (terms->count >= terms->capacity)
    grow(terms);
  for (Term *term = terms->buckets[hash_of(wanted) & (terms->capacity - 1)]; term; term = term->next_in_bucket)
    if (same(term, wanted))
      return term;
  Term *term = NEW(terms->arena, Term);
  *term = *wanted;
  term->id = terms->count++;
  enter(terms, term);
  return term;
}

Term *term_constant(Terms *terms, unsigned width, Bits value) {
  const Bits mask = bits_mask(width);
  return intern(&(Term){
      .prim = {.op = P_CONSTANT, .width = width}, .zeros = ~value & mask, .ones = value & mask, .owner = terms});
}

Term *term_numbered_variable(Terms *terms, unsigned width, uint64_t number) {
  return intern(&(Term){.prim = {.op = P_VARIABLE, .width = width, .detail = number}, .owner = terms});
}

Term *term_variable(Terms *terms, unsigned width) { return term_numbered_variable(terms, width, terms->variables++); }

/* Constants go last, so that rules need look on one side alone. */
static bool out_of_order(const Term *a, const Term *b) {
  return term_is_constant(a) != term_is_constant(b) ? term_is_constant(a) : a->id > b->id;
}

static bool is_of_rare_floats(Primitive prim) {
  if (!prim_is(prim.op, PRIM_FLOAT) || prim.op == P_LIBM)
    return false;
  const bool from_integer = prim.op == P_SITOFP || prim.op == P_UITOFP;
  return (!from_integer && real_is_rare(prim.from)) ||
         ((from_integer || prim.op == P_FCONVERT) && real_is_rare(prim.width));
}

Term *term_make(Primitive prim, Term *a, Term *b, Term *c) {
  prim.from = term_width(a);
  if (is_of_rare_floats(prim))
    return term_as_circuit(&(Term){.prim = prim, .in = {a, b, c}, .owner = a->owner});
  if (term_is_constant(a) && (!b || term_is_constant(b)) && (!c || term_is_constant(c)))
    return term_constant(a->owner, prim.width, prim_apply(&prim, a->ones, b ? b->ones : 0, c ? c->ones : 0));
  const bool swap = b && prim_commutes(prim.op) && out_of_order(a, b);
  Term term = {.prim = prim, .in = {swap ? b : a, swap ? a : b, c}, .owner = a->owner};
  term_infer_bits(&term);
  if ((term.zeros | term.ones) == bits_mask(prim.width))
    return term_constant(a->owner, prim.width, term.ones);
  Term *simpler = term_simplify(&term);
  return simpler ? simpler : intern(&term);
}

Term *term_op(Prim op, Term *a, Term *b) {
  return term_make((Primitive){.op = op, .width = prim_is(op, PRIM_TEST) ? 1 : term_width(a)}, a, b, NULL);
}

TermList term_closure(Arena *arena, Term *const *roots, size_t count) {
  size_t known = 0;
  for (size_t i = 0; i < count; i++)
    known = roots[i]->id < known ? known : roots[i]->id + 1;
  Term **by_id = NEW_ARRAY(arena, Term *, known);
  for (size_t i = 0; i < count; i++)
    by_id[roots[i]->id] = roots[i];
  for (size_t id = known; id-- > 0;)
    for (size_t i = 0; by_id[id] && i < 3 && by_id[id]->in[i]; i++)
      by_id[by_id[id]->in[i]->id] = by_id[id]->in[i];
  TermList list = {0};
  for (size_t id = 0; id < known; id++)
    if (by_id[id])
      PUSH(arena, list, by_id[id]);
  return list;
}

void term_evaluate_all(TermList closure, Bits *values, const Bits *variables) {
  EACH (at, closure) {
    const Term *term = *at;
    Bits in[3] = {0};
    for (size_t i = 0; i < COUNT(in) && term->in[i]; i++)
      in[i] = values[term->in[i]->id];
    const Bits leaf = term->prim.op == P_VARIABLE ? variables[term->prim.detail] : term->ones;
    values[term->id] = term->in[0] ? prim_apply(&term->prim, in[0], in[1], in[2]) : leaf;
  }
}

Bits *term_evaluate(Arena *arena, Term *const *roots, size_t count, const Bits *variables) {
  Bits *values = NEW_ARRAY(arena, Bits, roots[0]->owner->count);
  term_evaluate_all(term_closure(arena, roots, count), values, variables);
  return values;
}

size_t term_count_uses(Arena *arena, Term *root, unsigned traits) {
  const TermList terms = term_closure(arena, &root, 1);
  size_t count = 0;
  EACH (term, terms)
    count += prim_is((*term)->prim.op, traits);
  return count;
}

TermList term_conjuncts(Arena *arena, Term *condition) {
  const TermList terms = term_closure(arena, &condition, 1);
  bool *is_needed = NEW_ARRAY(arena, bool, condition->id + 1);
  TermList conjuncts = {0};
  is_needed[condition->id] = true;
  for (size_t at = terms.count; at-- > 0;) {
    Term *term = terms.items[at];
    if (is_needed[term->id] && term->prim.op == P_AND)
      is_needed[term->in[0]->id] = is_needed[term->in[1]->id] = true;
    else if (is_needed[term->id])
      PUSH(arena, conjuncts, term);
  }
  return conjuncts;
}

static Term *greater_of(Term *a, Term *b) {
  return term_width(a) == 1 ? term_or(a, b) : term_ite(term_ult(a, b), b, a);
}

Term *term_greatest_over(Arena *arena, Term *term, Term *variable) {
  Term *greatest = NULL;
  Table seen = {0};
  for (Bits value = 0; value <= bits_mask(term_width(variable)); value++) {
    Term *one = term_replace(term, variable, term_like(variable, value));
    if (!table_get_at(&seen, one))
      greatest = greatest ? greater_of(greatest, one) : one;
    table_put_at(arena, &seen, one, one);
  }
  return greatest;
}
