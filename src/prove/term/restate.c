/* Each rule here is an identity modulo 2^width, or says why no sum wraps. */
#include "prove/term/restate.h"

enum { MOST_ATOMS = 48, MOST_STEPS = 400 };

/* A constant and multiples of atoms, which are in the order of their ids. */
typedef struct {
  Bits constant, factors[MOST_ATOMS];
  Term *atoms[MOST_ATOMS];
  size_t count, steps;
  unsigned width;
} Sum;

static bool is_whole(const Sum *sum) { return sum->steps < MOST_STEPS; }

static void add_atom(Sum *sum, Term *atom, Bits factor) {
  size_t at = 0;
  while (at < sum->count && sum->atoms[at]->id < atom->id)
    at++;
  if (at == sum->count || sum->atoms[at] != atom) {
    if (sum->count == MOST_ATOMS) {
      sum->steps = MOST_STEPS;
      return;
    }
    for (size_t i = sum->count++; i > at; i--) {
      sum->atoms[i] = sum->atoms[i - 1];
      sum->factors[i] = sum->factors[i - 1];
    }
    sum->atoms[at] = atom;
    sum->factors[at] = 0;
  }
  sum->factors[at] = (sum->factors[at] + factor) & bits_mask(sum->width);
}

/* As counters and addresses are made. Multiplying out anything else would only hide what two terms share. */
static bool is_plain(const Term *term, unsigned depth) {
  const Prim op = term->prim.op;
  if (op == P_VARIABLE || op == P_CONSTANT)
    return true;
  if (depth && (op == P_ADD || op == P_SUB))
    return is_plain(term->in[0], depth - 1) && is_plain(term->in[1], depth - 1);
  const bool is_scaled = (op == P_SHL || op == P_MUL) && term_is_constant(term->in[1]);
  return depth && (is_scaled || op == P_ZEXT || op == P_SEXT || op == P_EXTRACT) && is_plain(term->in[0], depth - 1);
}

static bool is_plain_enough(const Term *term) { return is_plain(term, 6); }

static void collect(Sum *sum, Term *term, Bits factor) {
  Term *const *in = term->in;
  const Prim op = term->prim.op;
  const bool is_scaled = (op == P_SHL || op == P_MUL) && term_is_constant(in[1]) && is_plain_enough(in[0]);
  if (++sum->steps >= MOST_STEPS)
    return;
  if (op == P_CONSTANT) {
    sum->constant += factor * term->ones;
  } else if (op == P_ADD || op == P_SUB) {
    collect(sum, in[0], factor);
    collect(sum, in[1], op == P_ADD ? factor : -factor);
  } else if (is_scaled) {
    collect(sum, in[0], prim_apply(&term->prim, factor, in[1]->ones, 0));
  } else {
    add_atom(sum, term, factor);
  }
}

static Sum sum_of(Term *term) {
  Sum sum = {.width = term_width(term)};
  collect(&sum, term, 1);
  return sum;
}

/* The multiples that are positive, or else those that are negative, without their signs. */
static Term *part_of(const Sum *sum, Term *zero, bool negatives) {
  Term *total = zero;
  for (size_t i = 0; i < sum->count; i++)
    if (sum->factors[i] && (sum->factors[i] > bits_sign(sum->width)) == negatives)
      total = term_add(total,
                       term_op(P_MUL, sum->atoms[i], term_like(zero, negatives ? -sum->factors[i] : sum->factors[i])));
  return total;
}

static Term *term_of(const Sum *sum, Terms *terms) {
  Term *zero = term_constant(terms, sum->width, 0);
  return term_plus(term_sub(part_of(sum, zero, false), part_of(sum, zero, true)), sum->constant);
}

static Term *in_order(Term *term) {
  const Sum sum = sum_of(term);
  return is_whole(&sum) ? term_of(&sum, term->owner) : term;
}

/* Low bits are those of the same sum of low bits. A wider sum is the same if the narrow one cannot wrap. */
static Term *resized(Term *term) {
  Term *inner = term->in[0];
  const Sum sum = sum_of(inner);
  const unsigned width = term_width(term);
  Sum other = {sum.constant & bits_mask(sum.width), .width = width};
  Bits most = other.constant;
  bool wraps = false;
  for (size_t i = 0; i < sum.count; i++) {
    Bits greatest = 0;
    wraps |= __builtin_mul_overflow(sum.factors[i], term_most(sum.atoms[i]), &greatest) ||
             __builtin_add_overflow(most, greatest, &most);
    Term *atom = sum.atoms[i];
    const bool loses_nothing =
        atom->prim.op == P_EXTRACT && !atom->prim.detail && term_most(atom->in[0]) <= bits_mask(sum.width);
    add_atom(&other, term_resize(loses_nothing ? atom->in[0] : atom, width, false), sum.factors[i]);
  }
  const bool is_exact = width < sum.width || (!wraps && most <= bits_mask(sum.width - (term->prim.op == P_SEXT)));
  return is_whole(&sum) && is_exact ? term_of(&other, term->owner) : term;
}

static Term *compared(Term *equality) {
  Sum gap = sum_of(equality->in[0]);
  const size_t apart = gap.count + sum_of(equality->in[1]).count;
  collect(&gap, equality->in[1], ~(Bits)0);
  Term *zero = term_like(equality->in[0], 0);
  if (!is_whole(&gap) || gap.count == apart)
    return equality;
  return term_eq(term_plus(part_of(&gap, zero, false), gap.constant), part_of(&gap, zero, true));
}

static Term *normal(Term *term) {
  Term *const *in = term->in;
  const Prim op = term->prim.op;
  if (op == P_OR && term_width(term) > 1 && !(term_most(in[0]) & term_most(in[1])) && term_is_constant(in[1]) &&
      is_plain_enough(in[0]))
    return in_order(term_add(in[0], in[1]));
  if ((op == P_ZEXT || op == P_SEXT || (op == P_EXTRACT && !term->prim.detail)) && is_plain_enough(in[0]))
    return resized(term);
  if (op == P_EQ && term_width(in[0]) > 1)
    return compared(term);
  return op == P_ADD || op == P_SUB || op == P_SHL || op == P_MUL ? in_order(term) : term;
}

static Restater start(Arena *arena, Terms *into, Equations equations) {
  Restater restater = {arena, into, .kept = term_bool(into, true)};
  for (size_t i = equations.count; i-- > 0;)
    table_put_at(arena, &restater.values, equations.items[i].part, equations.items[i].value);
  return restater;
}

Restater restate_once(Arena *arena, Terms *terms, Equations equations) {
  Restater restater = start(arena, terms, equations);
  restater.is_once = true;
  return restater;
}

Restater restate_anew(Arena *arena, const Terms *from, Equations equations) {
  Terms *into = NEW(arena, Terms);
  *into = (Terms){.arena = arena, .variables = from->variables};
  return start(arena, into, equations);
}

static Term *rebuilt(Restater *restater, Term *term) {
  if (term->prim.op == P_VARIABLE)
    return term_numbered_variable(restater->into, term_width(term), term->prim.detail);
  if (term_is_constant(term))
    return term_constant(restater->into, term_width(term), term->ones);
  Term *in[3] = {restate(restater, term->in[0])};
  if (term->prim.op == P_ITE && term_is_constant(in[0]))
    return restate(restater, term->in[in[0]->ones ? 1 : 2]);
  for (size_t i = 1; i < COUNT(in) && term->in[i]; i++)
    in[i] = restate(restater, term->in[i]);
  return normal(term_make(term->prim, in[0], in[1], in[2]));
}

Term *restate(Restater *restater, Term *term) {
  Term *result = table_get_at(&restater->done, term);
  Term *value = result ? NULL : table_get_at(&restater->values, term);
  if (result || (value && restater->is_once))
    return result ? result : value;
  result = rebuilt(restater, term);
  table_put_at(restater->arena, &restater->done, term, result);
  if (!value)
    return result;
  /* A value that leads back to its own part has met that as it was. */
  value = restate(restater, value);
  if (term->prim.op != P_VARIABLE)
    restater->kept = term_and(restater->kept, term_eq(result, value));
  table_put_at(restater->arena, &restater->done, term, value);
  return value;
}
