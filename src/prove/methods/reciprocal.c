/* The method for a division that multiplies by an estimate of the divisor's reciprocal. The estimate depends on one
 * argument, and on what the models leave open, so a sweep can bound its error. That bounds how far the product is from
 * the quotient for every dividend, and a solver that looks into neither does the rest.
 *
 * Its proofs rely on both solvers, on compiled code as those of `exhaustive` do, and on the two arguments below. */
#include "base/table.h"
#include "prove/algebra/algebra.h"
#include "prove/compiled/filter.h"
#include "prove/execute/sample.h"
#include "prove/methods/methods.h"
#include "prove/sat/blast.h"

enum { SWEPT_BITS = 32, FEWEST_BITS = 8, CHUNK_BITS = 16, SAMPLES = 200, LARGEST_ERROR = 16, MOST_TERMS = 2000 };

typedef struct {
  Term *product, *dividend, *estimate, *divisor;
  Term *argument;   /* that the last two depend on */
  TermList choices; /* that the estimate depends on too */
  TermList rare;    /* those that are too wide to go through, such as the bits of a NaN */
  Term *is_odd;     /* the estimate meets one of those, or a condition on it is not as the samples have it */
  Term *guard;      /* on that argument */
  unsigned scale;   /* of an integer: it stands for the reciprocal times 2^scale */
  unsigned error;
  Table settled; /* for terms of the goal, what they are known to be */
} Estimate;

static bool is_float(const Estimate *e) { return e->product->prim.op == P_FMUL; }

/* Of a float, relative and in halves of its last place; of an integer, in units, and never too large. */
static Term *is_within_error(const Estimate *e) {
  if (!is_float(e)) {
    Term *divisor = term_resize(e->divisor, 64, false);
    Term *whole = term_like(divisor, (Bits)1 << e->scale), *estimate = term_resize(e->estimate, 64, false);
    Term *reached = term_op(P_MUL, divisor, estimate);
    return term_and(
        term_below(term_resize(e->estimate, WIDEST, false), (Bits)1 << SWEPT_BITS),
        term_and(term_ule(reached, whole),
                 term_ule(term_sub(whole, reached), term_op(P_MUL, divisor, term_like(divisor, e->error)))));
  }
  const double bound = e->error / (double)((Bits)2 << real_fraction_bits(term_width(e->product)));
  /* A double has all the digits of this product, and of both limits. */
  Term *one = term_op(P_FMUL, term_convert(P_FCONVERT, e->divisor, 64), term_convert(P_FCONVERT, e->estimate, 64));
  return term_and(term_op(P_FLT, term_like(one, real_bits(1 - bound * (1 - bound), 64)), one),
                  term_op(P_FLT, one, term_like(one, real_bits(1 + bound, 64))));
}

static Term *is_violated(Arena *arena, const Estimate *e) {
  Term *violated = term_and(e->guard, term_or(e->is_odd, term_not(is_within_error(e))));
  /* A choice that is not met does not matter, and the first that is met is met whatever it and later ones are. */
  EACH (choice, e->rare)
    violated = term_replace(violated, *choice, term_like(*choice, 0));
  EACH (choice, e->choices)
    violated = term_greatest_over(arena, violated, *choice);
  return violated;
}

static Bits value_at(Arena *arena, const Estimate *e, Term *term, Bits argument) {
  Bits *variables = NEW_ARRAY(arena, Bits, term->owner->variables);
  variables[e->argument->prim.detail] = argument;
  return term_evaluate(arena, &term, 1, variables)[term->id];
}

/* Raises the error until it takes in this argument. False if that would be too large. */
static bool admit(Arena *arena, Estimate *e, Term **violated, Bits argument) {
  while (e->error <= LARGEST_ERROR && value_at(arena, e, *violated, argument)) {
    e->error++;
    *violated = is_violated(arena, e);
  }
  return e->error <= LARGEST_ERROR;
}

/* ---- Finding one ---- */

static TermList variables_of(Arena *arena, Term *term) {
  const TermList parts = term_closure(arena, &term, 1);
  TermList variables = {0};
  EACH (part, parts)
    if ((*part)->prim.op == P_VARIABLE)
      PUSH(arena, variables, *part);
  return variables;
}

static bool depends_only_on(Arena *arena, Term *term, const Term *argument) {
  const TermList variables = variables_of(arena, term);
  return variables.count == 1 && variables.items[0] == argument;
}

/* A divisor whose reciprocal is a normal float too, or an integer but 0; as far as the goal admits it. */
static Term *guard_of(Arena *arena, const Estimate *e, Term *goal) {
  const unsigned width = term_width(e->divisor);
  Term *guard = term_nonzero(e->divisor);
  if (is_float(e)) {
    const Bits least = (Bits)1 << real_fraction_bits(width), most = 2 * real_bits(1, width) - least;
    guard = term_below(term_plus(term_op(P_FABS, e->divisor, NULL), -least), most - least + 1);
  }
  const TermList conjuncts = term_conjuncts(arena, goal);
  EACH (conjunct, conjuncts)
    guard = depends_only_on(arena, *conjunct, e->argument) ? term_and(guard, *conjunct) : guard;
  return guard;
}

static bool fits_samples(Trial *trial, Estimate *e) {
  Arena *arena = trial->arena;
  Sampler sampler = sample_start(arena, &trial->model, 10);
  Term *violated = NULL;
  for (size_t i = 0; i < SAMPLES; i++) {
    const Bits argument = sample_next(&sampler)->args[e->argument->prim.detail];
    const Bits divisor = value_at(arena, e, e->divisor, argument);
    /* A large divisor leaves too few digits to tell the scale by. */
    if (!violated && (!value_at(arena, e, e->guard, argument) || (!is_float(e) && divisor >> FEWEST_BITS / 2)))
      continue;
    if (!violated && !is_float(e)) {
      e->scale = bits_length(divisor * value_at(arena, e, e->estimate, argument) - 1);
      const unsigned digits = bits_length(term_most(e->dividend));
      if (e->scale > SWEPT_BITS || digits > e->scale || digits > term_width(e->divisor) ||
          term_width(e->divisor) + e->scale > term_width(e->product))
        return false;
    }
    violated = violated ? violated : is_violated(arena, e);
    if (!admit(arena, e, &violated, argument))
      return false;
  }
  return violated;
}

static bool is_among(TermList terms, const Term *term) {
  EACH (each, terms)
    if (*each == term)
      return true;
  return false;
}

static bool is_within(Arena *arena, Term *term, TermList variables) {
  const TermList own = variables_of(arena, term);
  EACH (each, own)
    if (!is_among(variables, *each))
      return false;
  return true;
}

/* A condition on these variables alone that holds wherever the device meets the choice; NULL if it is none. */
static Term *when_met(Trial *trial, const Term *variable, TermList variables) {
  EACH (choice, question_of(trial)->sides[SIDE_DEVICE]->choices) {
    if (choice->value != variable)
      continue;
    const TermList conjuncts = term_conjuncts(trial->arena, choice->when);
    Term *when = term_bool(variable->owner, true);
    EACH (conjunct, conjuncts)
      when = is_within(trial->arena, *conjunct, variables) ? term_and(when, *conjunct) : when;
    return when;
  }
  return NULL;
}

static bool is_estimate(Trial *trial, Estimate *e, Term *goal) {
  Arena *arena = trial->arena;
  const TermList variables = variables_of(arena, e->estimate);
  if (!is_among(variables, e->argument))
    return false;
  unsigned bits = 0;
  e->is_odd = term_bool(goal->owner, false);
  EACH (variable, variables) {
    Term *when = when_met(trial, *variable, variables);
    if (!when && *variable != e->argument)
      return false;
    if (when && term_width(*variable) > TRIAL_MODEL_BITS) {
      PUSH(arena, e->rare, *variable);
      e->is_odd = term_or(e->is_odd, when);
    } else if (when) {
      PUSH(arena, e->choices, *variable);
      bits += term_width(*variable);
    }
  }
  /* The steps that refine an estimate are products too. */
  const bool is_refinement = is_within(arena, e->dividend, variables);
  e->guard = guard_of(arena, e, goal);
  return bits <= TRIAL_MODEL_BITS && !is_refinement && fits_samples(trial, e);
}

static bool find_estimate(Trial *trial, Term *goal, Estimate *found) {
  const TermList parts = term_closure(trial->arena, &goal, 1);
  EACH (division, parts) {
    const Prim op = (*division)->prim.op;
    Term *divisor = op == P_FDIV || prim_is(op, PRIM_DIVISION) ? (*division)->in[1] : NULL;
    const TermList variables = divisor ? variables_of(trial->arena, divisor) : (TermList){0};
    if (variables.count != 1 || variables.items[0]->prim.detail >= trial->model.params.count ||
        term_width(variables.items[0]) - FEWEST_BITS > SWEPT_BITS - FEWEST_BITS || term_width(divisor) > SWEPT_BITS)
      continue;
    if (prim_is(op, PRIM_SIGNED_DIVISION))
      divisor = term_ite(term_negative(divisor), term_sub(term_like(divisor, 0), divisor), divisor);
    EACH (product, parts) {
      const bool is_alike = op == P_FDIV ? (*product)->prim.op == P_FMUL && term_width(*product) == term_width(divisor)
                                         : (*product)->prim.op == P_MUL && term_width(*product) > term_width(divisor);
      for (size_t i = 0; is_alike && i < 2; i++) {
        *found = (Estimate){*product, (*product)->in[!i], (*product)->in[i], divisor, variables.items[0], .error = 1};
        if (is_estimate(trial, found, goal))
          return true;
      }
    }
  }
  return false;
}

/* A solver could not tell, say, that the estimate fits an integer. So each condition on it alone that is the same for
 * all samples is taken to be so, and the sweep is to show that too. */
static void settle_conditions(Trial *trial, Estimate *e, Term *goal) {
  Arena *arena = trial->arena;
  const TermList variables = variables_of(arena, e->estimate), parts = term_closure(arena, &goal, 1);
  TermList conditions = {0};
  EACH (part, parts)
    for (size_t i = 0; i < COUNT((*part)->in) && (*part)->in[i]; i++) {
      Term *in = (*part)->in[i];
      if (term_width(in) == 1 && !is_among(conditions, in) && term_count_uses(arena, in, PRIM_FLOAT_PRODUCT) &&
          is_within(arena, in, variables) && !is_within(arena, *part, variables))
        PUSH(arena, conditions, in);
    }
  EACH (condition, conditions) {
    Sampler sampler = sample_start(arena, &trial->model, 10);
    bool seen[2] = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
      const Bits argument = sample_next(&sampler)->args[e->argument->prim.detail];
      seen[value_at(arena, e, *condition, argument)] |= value_at(arena, e, e->guard, argument) != 0;
    }
    if (seen[0] == seen[1])
      continue;
    e->is_odd = term_or(e->is_odd, term_equals(*condition, seen[0]));
    table_put_at(arena, &e->settled, *condition, term_like(*condition, seen[1]));
  }
}

/* ---- Bounding its error ---- */

static Filter compile(Trial *trial, const Estimate *e, Term *violated) {
  const unsigned width = term_width(e->argument);
  Model model = {.params = {&(Leaf){LEAF_INTEGER, .width = width}, 1, 1}};
  Term *wanted = term_replace(violated, e->argument, term_numbered_variable(violated->owner, width, 0));
  return filter_compile(trial->arena, &(Question){.world.model = &model}, wanted, true);
}

/* What was swept under a smaller error is within a larger one too. */
CALLS_JIT static bool bound_error(Trial *trial, Estimate *e) {
  const unsigned width = term_width(e->argument), chunk_bits = width < CHUNK_BITS ? width : CHUNK_BITS;
  const uint64_t chunks = (uint64_t)1 << (width - chunk_bits);
  Term *violated = is_violated(trial->arena, e);
  Filter filter = compile(trial, e, violated);
  for (uint64_t i = 0; filter.run && i < chunks;) {
    const uint64_t first = (i * 0x9e3779b1U % chunks) << chunk_bits, end = first + ((uint64_t)1 << chunk_bits);
    uint32_t lanes = 0;
    const uint64_t at = filter.run(NULL, first, end, 0, &lanes);
    if (at == end) {
      i++;
      continue;
    }
    const unsigned before = e->error;
    if (!admit(trial->arena, e, &violated, at + bits_trailing_zeros(lanes)) || e->error == before)
      return false;
    filter = compile(trial, e, violated);
  }
  return filter.run;
}

/* ---- What follows from it ---- */

static Term *settle(const Term *old, Term *term, void *settled) {
  Term *known = table_get_at(settled, old);
  return known ? known : term;
}

/* The goal within the guard, with the product put in other terms. */
static Term *restated(Arena *arena, Estimate *e, Term *goal, Term *product) {
  table_put_at(arena, &e->settled, e->product, product);
  return term_and(term_rewrite(arena, goal, settle, &e->settled), e->guard);
}

/* Floats lie more than half a last place apart, relative to their size. So the exact product and the exact quotient
 * have fewer than `error` steps between them, and when both are rounded, no more than that. */
static Answer search_floats(Trial *trial, Estimate *e, Term *goal, Bits *variables) {
  Term *product = e->product, *quotient = term_op(P_FDIV, e->dividend, e->divisor);
  Term *gap = term_sub(term_op(P_FABS, product, NULL), term_op(P_FABS, quotient, NULL));
  Term *is_near = term_and(term_eq(term_negative(product), term_negative(quotient)),
                           term_below(term_plus(gap, e->error), 2 * e->error + 1));
  Term *fact = term_ite(term_is_nan(e->dividend), term_is_nan(product),
                        term_unless(is_near, term_or(term_is_nan(product), term_is_nan(quotient))));
  return blast_solve(trial->arena, HIDES_PRODUCTS, term_and(restated(trial->arena, e, goal, product), fact), variables);
}

/* The dividend is less than 2^scale, so the scaled product falls short of the exact quotient by less than `error`. Its
 * whole part is then the integer quotient, less one of 0 to `error`. */
static Answer search_integers(Trial *trial, Estimate *e, Term *goal, Bits *variables) {
  const unsigned width = term_width(e->divisor);
  Term *dividend = term_resize(e->dividend, width, false);
  Term *quotient = term_op(P_UDIV, dividend, e->divisor);
  Answer answer = ANSWER_NONE;
  for (unsigned lack = 0; lack <= e->error && answer == ANSWER_NONE; lack++) {
    Term *product = term_concat(term_plus(quotient, -(Bits)lack), term_extract(e->product, 0, e->scale));
    Term *changed = restated(trial->arena, e, goal, term_resize(product, term_width(e->product), false));
    answer = linear_search(trial->arena, term_unless(changed, term_below(quotient, lack)), 0, variables);
  }
  return answer;
}

/* What the bound so far cannot prove, a larger one cannot either. So the sweep comes last. */
static Answer search(Trial *trial, Term *goal, Bits *variables) {
  Estimate e;
  if (!find_estimate(trial, goal, &e))
    return ANSWER_UNKNOWN;
  trial_expect_proof(trial, true);
  settle_conditions(trial, &e, goal);
  Answer answer = blast_solve(trial->arena, HIDES_LEAST, term_unless(goal, e.guard), variables);
  for (unsigned error = 0; answer == ANSWER_NONE && error != e.error;) {
    const bool is_bounded = error;
    error = e.error;
    answer = (is_float(&e) ? search_floats : search_integers)(trial, &e, goal, variables);
    if (answer == ANSWER_NONE && !is_bounded && !bound_error(trial, &e))
      return ANSWER_UNKNOWN;
  }
  return answer;
}

static bool divides(Trial *trial) {
  if (!trial_is_provable(trial) || !question_uses(trial, PRIM_DIVISION | PRIM_FLOAT_PRODUCT))
    return false;
  Term *fails = question_of(trial)->fails;
  return term_closure(trial->arena, &fails, 1).count < MOST_TERMS;
}

static void decide(Trial *trial) { question_pursue(trial, search); }

const Method METHOD_RECIPROCAL = {"reciprocal", .applies = divides, decide, .delay = 0.05, .share = 8};
