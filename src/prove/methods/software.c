/* The method for floats that are computed in integers. Such code and the circuit of the operation have the same values
 * within them, but often only for some kinds of operand, and in other widths, shifted, or with another bias. So the
 * inputs are split into regions until each is easy. In each, terms that samples show to be constant or alike are proved
 * so and made one, from the bottom up.
 *
 * Its proofs rely on the SAT solver, on the forms of term/soft_float.c, term/wide_float.c and term/own_sum.c, and on
 * each split covering its region. */
#include "prove/execute/sample.h"
#include "prove/methods/methods.h"
#include "prove/sat/blast.h"
#include "prove/term/own_sum.h"
#include "prove/term/soft_float.h"

enum { POOL = 3000, POINTS = 160, MUTATIONS = 1500, MOST_TERMS = 6000, MOST_TRIES = 3, MOST_UNDECIDED = 8 };
enum {
  QUICK_CONFLICTS = 1500,
  MERGE_CONFLICTS = 30000,
  REGION_CONFLICTS = 4000,
  EXPONENT_REACH = 1 << 14,
  FEW_ROUNDINGS = 4
};

typedef struct {
  Term *goal, *care; /* it is asked whether both can hold */
  Points points;     /* within `care` */
  TermList choices;  /* that the software makes, to split on; the last first */
} Region;

typedef struct {
  Trial *trial;
  Sampler sampler;
  size_t variables;
  Bits *found;
  bool is_narrow; /* no operand has more than 16 bits */
} Splitter;

/* ---- Samples ---- */

static Bits with_exponent(Bits bits, unsigned width, Bits exponent) {
  return (bits & ~real_infinity(width)) | (exponent << real_fraction_bits(width) & real_infinity(width));
}

static Bits some_noise(Splitter *s, unsigned width) {
  const Bits high = width > 64 ? sample_random(&s->sampler) : 0;
  return (high << 64 | sample_random(&s->sampler)) & bits_mask(width);
}

/* Makes the third operand cancel all but the product of the others' fractions, which are made short. */
static void cancel_product(Splitter *s, Bits *point, unsigned width) {
  const unsigned fraction = real_fraction_bits(width);
  Bits sum = real_bits(-1, width);
  for (size_t i = 0; i < 2; i++) {
    const Bits power = real_from_stored(point[i], width) & ~bits_mask(fraction);
    const Bits factor = power | some_noise(s, (unsigned)(sample_random(&s->sampler) % (fraction / 2 + 2)));
    point[i] = real_to_stored(factor, width);
    sum += real_from_stored(point[i], width) - real_bits(1, width);
  }
  point[2] = real_to_stored(sum & bits_mask(width), width);
}

/* Often subnormal, or near in size to an earlier operand, to a product of two, or to what would make a result tiny. */
static const Bits *some_point(Splitter *s) {
  const Leaves params = s->trial->model.params;
  Bits *point = NEW_ARRAY(s->trial->arena, Bits, s->variables), sum = 0;
  memcpy(point, sample_next(&s->sampler)->args, params.count * sizeof *point);
  for (size_t i = 0; i < params.count; i++) {
    const unsigned stored = params.items[i].width, width = leaf_format(params.items[i]);
    const unsigned fraction = real_fraction_bits(width);
    const uint64_t shape = sample_random(&s->sampler);
    if (params.items[i].kind != LEAF_FLOAT)
      continue;
    if (i && params.items[i - 1].width == stored && shape >> 56 < 24) {
      point[i] = point[i - 1] ^ (shape & 1 ? bits_sign(stored) : 0) ^ (shape & 2 ? shape >> 16 & 7 : 0);
      continue;
    }
    const Bits bias = real_bits(1, width) >> fraction,
               near = (shape >> 16) % (shape & 64 ? 5 : 2 * fraction + 8) - (shape & 64 ? 2 : fraction + 4);
    const Bits noise = shape & 8 ? real_from_stored(point[i], width) : some_noise(s, width);
    const Bits exponents[] = {
        noise >> fraction, noise >> fraction, 0, 0, 1 + (shape >> 32) % fraction, sum + near - (i > 1) * bias,
        bias - sum + near, bias + sum + near};
    Bits real = with_exponent(noise, width, exponents[shape % COUNT(exponents)]);
    if (!(real & real_infinity(width)))
      real &= bits_sign(width) | bits_mask(1 + (unsigned)(shape >> 40) % fraction);
    sum += (real & real_infinity(width)) >> fraction;
    point[i] = real_to_stored(real, width);
    if (i == 2 && params.items[0].width == stored && params.items[1].width == stored && (shape >> 48) % 4 == 0)
      cancel_product(s, point, width);
  }
  return point;
}

static bool holds_at(const TermList *parts, Bits *values, const Bits *point) {
  term_evaluate_all(*parts, values, point);
  return values[parts->items[parts->count - 1]->id];
}

/* Those of the region's points that are within `care`, and if they are few, more that are near them. */
static Points points_within(Splitter *s, Arena *arena, Points known, Term *care) {
  const TermList parts = term_closure(arena, &care, 1);
  const Leaves params = s->trial->model.params;
  Bits *values = NEW_ARRAY(arena, Bits, care->id + 1);
  Points within = {0};
  EACH (point, known)
    if (holds_at(&parts, values, *point))
      PUSH(arena, within, *point);
  for (size_t i = 0; within.count && within.count < POINTS && i < MUTATIONS && params.count; i++) {
    const uint64_t shape = sample_random(&s->sampler);
    Bits *point = arena_copy(arena, within.items[(shape >> 32) % within.count], s->variables * sizeof *point);
    const size_t which = (shape >> 8) % params.count;
    const unsigned width = params.items[which].width, bit = (unsigned)(shape >> 16) % width;
    const Bits change = shape & 1 ? some_noise(s, bit + 1) : (Bits)1 << bit;
    for (size_t j = 0; j < params.count; j++)
      if (j == which || (shape & 6) == 0)
        point[j] = ((shape & 6) == 0 ? point[j] + (shape & 8 ? change : -change) : point[j] ^ change) &
                   bits_mask(params.items[j].width);
    if (holds_at(&parts, values, point))
      PUSH(arena, within, point);
  }
  return within;
}

/* ---- Merging within a region ---- */

/* A term's values at the points. */
typedef struct {
  Term *term;
  const Bits *values;
} Column;

typedef VEC(Column) Columns;

typedef struct {
  Arena *arena;
  Term *care;
  size_t points;
  Bits **columns;     /* by id */
  Points refutations; /* that have told two terms apart */
  Table by_digits, by_steps, by_values;
  Table apart;                 /* the inequalities that the solver has not ruled out */
  TermList choices;            /* which are kept up with */
  size_t questions, undecided; /* that the solver has had, and has left open */
} Sweeper;

static Answer search(Arena *arena, Term *goal, unsigned conflicts, Bits *variables) {
  Arena scratch = arena_make(arena->heap);
  const Answer answer =
      term_is(goal, 0) ? ANSWER_NONE : blast_search(blast_start(&scratch, HIDES_PRODUCTS), goal, conflicts, variables);
  arena_free(&scratch);
  return answer;
}

static bool is_refuted(const Sweeper *w, Term *differ) {
  Arena scratch = arena_make(w->arena->heap);
  const TermList parts = term_closure(&scratch, &differ, 1);
  Bits *values = NEW_ARRAY(&scratch, Bits, differ->id + 1);
  bool differs = false;
  EACH (point, w->refutations)
    differs = differs || holds_at(&parts, values, *point);
  arena_free(&scratch);
  return differs;
}

static bool are_equal(Sweeper *w, Term *a, Term *b, unsigned conflicts) {
  if (a == b || table_get_at(&w->apart, term_ne(a, b)) || is_refuted(w, term_ne(a, b)))
    return a == b;
  /* What both are made of is mostly beside the point, and far the larger part. */
  if (conflicts == MERGE_CONFLICTS && merging_may_replace(w->arena, a, b))
    return true;
  Bits *point = NEW_ARRAY(w->arena, Bits, a->owner->variables);
  const Answer answer = search(w->arena, term_and(w->care, term_ne(a, b)), conflicts, point);
  if (answer != ANSWER_NONE)
    table_put_at(w->arena, &w->apart, term_ne(a, b), w);
  w->questions++;
  w->undecided += answer == ANSWER_UNKNOWN;
  if (answer == ANSWER_FOUND)
    PUSH(w->arena, w->refutations, point);
  return answer == ANSWER_NONE;
}

static unsigned low_zeros(const Sweeper *w, Column column) {
  Bits any = 0;
  for (size_t i = 0; i < w->points; i++)
    any |= column.values[i];
  return bits_trailing_zeros(any);
}

/* Columns have one key if they differ only by a shift; or with `by_steps`, by a constant. */
static Columns *alike(Sweeper *w, Column column, bool by_steps) {
  const unsigned width = term_width(column.term), zeros = low_zeros(w, column);
  uint64_t hash = 0;
  for (size_t i = 0; i < w->points; i++) {
    const Bits value = by_steps ? (Bits)(bits_signed(column.values[i], width) - bits_signed(column.values[0], width))
                                : column.values[i] >> zeros;
    hash = interpret_mix(interpret_mix(hash + (uint64_t)value + 1) + (uint64_t)(value >> 64));
  }
  void **slot =
      table_slot(w->arena, by_steps ? &w->by_steps : &w->by_digits, (Bytes){(const char *)&hash, sizeof hash});
  return *slot = *slot ? *slot : NEW(w->arena, Columns);
}

static Term *in_terms_of(const Sweeper *w, Column column, Column other, bool by_steps) {
  const unsigned width = term_width(column.term), others = term_width(other.term);
  if (by_steps)
    return term_plus(term_resize(other.term, width, true),
                     (Bits)(bits_signed(column.values[0], width) - bits_signed(other.values[0], others)));
  const unsigned own = low_zeros(w, column), theirs = low_zeros(w, other);
  Term *digits = term_resize(term_extract(other.term, theirs, others - theirs), width - own, false);
  return own ? term_concat(digits, term_constant(digits->owner, own, 0)) : digits;
}

static bool only_moves_bits(const Term *term) {
  const Prim op = term->prim.op;
  return op == P_ZEXT || op == P_SEXT || op == P_EXTRACT || op == P_CONCAT || op == P_NOT || op == P_VARIABLE ||
         ((prim_is(op, PRIM_SHIFT) || op == P_AND) && term_is_constant(term->in[1]));
}

/* With the bits that are the same at all points, where those are proved to be. A cut then keeps them. */
static Term *with_fixed_bits(Sweeper *w, Column column) {
  Bits any = 0, all = ~(Bits)0;
  for (size_t i = 0; i < w->points; i++) {
    any |= column.values[i];
    all &= column.values[i];
  }
  Term *term = column.term;
  const Bits mask = bits_mask(bits_length(any)), top = all & bits_sign(bits_length(any));
  Term *fixed = term_or(term_and(term, term_like(term, mask)), term_like(term, top));
  return are_equal(w, term, fixed, QUICK_CONFLICTS) ? fixed : term;
}

/* Digits, as against an exponent or a count. */
static bool is_data(const Sweeper *w, Column column) {
  for (size_t i = 0; i < w->points; i++)
    if ((Bits)bits_signed(column.values[i], term_width(column.term)) + EXPONENT_REACH > (Bits)2 * EXPONENT_REACH)
      return true;
  return false;
}

/* The sides may bring the same digits to the bottom of a word in two ways. With one, what follows is the same terms. */
static Term *spelled_as_before(Sweeper *w, Column column) {
  void **slot = table_slot(w->arena, &w->by_values, (Bytes){(const char *)column.values, w->points * sizeof(Bits)});
  Term *before = *slot;
  if (before && term_width(before) == term_width(column.term) && are_equal(w, column.term, before, QUICK_CONFLICTS))
    return before;
  return *slot = column.term;
}

static Term *merged(Sweeper *w, const Term *old, Term *term) {
  const Column column = {term, w->columns[old->id]};
  Bits varying = 0;
  for (size_t i = 1; i < w->points; i++)
    varying |= column.values[i] ^ column.values[0];
  if (only_moves_bits(term) && varying && (term->prim.op == P_ZEXT || term->prim.op == P_LSHR))
    return spelled_as_before(w, column);
  if (term_is_constant(term) || only_moves_bits(term))
    return term;
  Term *constant = term_like(term, column.values[0]);
  if (!varying)
    return are_equal(w, term, constant, QUICK_CONFLICTS) ? constant : term;
  for (int by_steps = 0; by_steps < 2 && term_width(term) > 1; by_steps++) {
    Columns *known = alike(w, column, by_steps);
    const size_t last_question = w->questions + MOST_TRIES;
    for (size_t i = 0; i < known->count && w->questions < last_question; i++) {
      const Column other = known->items[i];
      if (other.term == term || (term->in[0] == other.term && term->in[1] && term_is_constant(term->in[1])))
        return term;
      Term *instead = in_terms_of(w, column, other, by_steps);
      if (are_equal(w, term, instead, MERGE_CONFLICTS))
        return instead;
    }
  }
  /* In an unrolled loop, what was too hard for one pass is so for the next. */
  if (term->prim.op == P_ITE && is_data(w, column) && w->undecided < MOST_UNDECIDED)
    term = with_fixed_bits(w, column);
  for (int by_steps = 0; by_steps < 2 && term_width(term) > 1; by_steps++) {
    Columns *known = alike(w, column, by_steps);
    PUSH(w->arena, *known, {term, column.values});
  }
  return term;
}

static Term *merge(const Term *old, Term *term, void *data) {
  Sweeper *w = data;
  term = merged(w, old, term);
  EACH (choice, w->choices)
    *choice = *choice == old ? term : *choice;
  return term;
}

static Region sweep(Arena *arena, Region region) {
  const TermList parts = term_closure(arena, &region.goal, 1);
  Sweeper w = {arena, region.care, region.points.count < POINTS ? region.points.count : POINTS,
               NEW_ARRAY(arena, Bits *, region.goal->id + 1), .choices = {0}};
  EACH (choice, region.choices)
    PUSH(arena, w.choices, *choice);
  Bits *values = NEW_ARRAY(arena, Bits, region.goal->id + 1);
  EACH (part, parts)
    w.columns[(*part)->id] = NEW_ARRAY(arena, Bits, w.points);
  for (size_t i = 0; i < w.points; i++) {
    term_evaluate_all(parts, values, region.points.items[i]);
    EACH (part, parts)
      w.columns[(*part)->id][i] = values[(*part)->id];
  }
  Term *swept = term_rewrite(arena, region.goal, merge, &w);
  region.goal = swept;
  EACH (point, region.points)
    PUSH(arena, w.refutations, *point);
  region.points = w.refutations;
  region.choices = (TermList){0};
  const TermList left = term_closure(arena, &swept, 1);
  EACH (choice, w.choices)
    EACH (part, left)
      if (*part == *choice && !term_is_constant(*part))
        PUSH(arena, region.choices, *choice);
  return region;
}

/* ---- Splitting ---- */

static Answer solve(Splitter *s, Region region);

static Answer solve_part(Splitter *s, Region whole, Term *condition) {
  Arena arena = arena_make(s->trial->arena->heap);
  Region part = {whole.goal, term_and(whole.care, condition), .choices = whole.choices};
  part.points = points_within(s, &arena, whole.points, part.care);
  Bits *point = NEW_ARRAY(&arena, Bits, part.care->owner->variables);
  const bool is_empty = !part.points.count && search(&arena, part.care, 0, point) == ANSWER_NONE;
  if (!is_empty && !part.points.count)
    part.points = points_within(s, &arena, (Points){(const Bits **)&point, 1, 1}, part.care);
  const Answer answer = is_empty ? ANSWER_NONE : solve(s, part);
  arena_free(&arena);
  return answer;
}

static Answer solve_both(Splitter *s, Region region, Term *condition) {
  const Answer answer = solve_part(s, region, condition);
  return answer == ANSWER_NONE ? solve_part(s, region, term_not(condition)) : answer;
}

static Answer solve(Splitter *s, Region region) {
  Arena arena = arena_make(s->trial->arena->heap);
  const size_t size = term_closure(&arena, &region.goal, 1).count;
  if (region.points.count)
    region = sweep(&arena, region);
  if (3 * term_closure(&arena, &region.goal, 1).count < 2 * size)
    trial_expect_proof(s->trial, true);
  Answer answer =
      search(&arena, term_and(region.care, region.goal), region.choices.count ? REGION_CONFLICTS : 0, s->found);
  if (answer == ANSWER_FOUND && s->is_narrow) /* which may be only for want of looking inside a product */
    answer = blast_solve(&arena, HIDES_LEAST, term_and(region.care, region.goal), s->found);
  if (answer == ANSWER_UNKNOWN && region.choices.count) {
    Term *choice = region.choices.items[--region.choices.count];
    answer = solve_both(s, region, choice);
  }
  arena_free(&arena);
  return answer;
}

/* Which digits of a quotient the software finds is not known, so each place that would do is spoken of. */
static Term *facts_of_quotient(Arena *arena, LongHand hand) {
  const Digits digits = long_hand_digits(arena, hand);
  Term *facts = term_bool(hand.operand->owner, true);
  for (size_t place = 0; place + 2 * bits_length(term_most(hand.divisor)) < digits.count; place++) {
    Term *upper = term_op(P_LSHR, hand.operand, term_like(hand.operand, place));
    Term *shorter =
        term_eq(term_resize(term_op(P_UDIV, upper, hand.divisor), WIDEST, false), digits.items[place].digits);
    facts = term_and(facts, term_and(digits.items[place].exactness, term_or(term_equals(hand.divisor, 0), shorter)));
  }
  return facts;
}

/* Software works in whole words, and a circuit in the widths that it needs. */
static TermList choices_of(Arena *arena, Term *goal) {
  const TermList parts = term_closure(arena, &goal, 1);
  TermList choices = {0};
  EACH (part, parts) {
    const unsigned width = term_width(*part);
    if ((*part)->prim.op == P_ITE && width >= 16 && !(width & (width - 1)) &&
        !term_count_uses(arena, (*part)->in[0], PRIM_FLOAT))
      PUSH(arena, choices, (*part)->in[0]);
  }
  return choices;
}

/* The conjuncts that only say which inputs are meant are the region's, so that the samples keep to them. */
static Region region_of(Arena *arena, Term *goal) {
  const TermList conjuncts = term_conjuncts(arena, goal);
  const size_t size = term_closure(arena, &goal, 1).count;
  Region region = {term_bool(goal->owner, true), term_bool(goal->owner, true), .choices = choices_of(arena, goal)};
  EACH (conjunct, conjuncts) {
    const bool is_plain = !term_count_uses(arena, *conjunct, PRIM_FLOAT | PRIM_NONLINEAR | PRIM_SCALED);
    Term **part = is_plain && 3 * term_closure(arena, conjunct, 1).count < size ? &region.care : &region.goal;
    *part = term_and(*part, *conjunct);
  }
  return region;
}

static Term *in_integers(Arena *arena, Softened soft) {
  Term *facts = soft.facts;
  EACH (hand, soft.long_hands)
    facts = hand->divisor ? term_and(facts, facts_of_quotient(arena, *hand)) : facts;
  return term_without_floats(arena, term_and(soft.term, facts), HIDES_LEAST);
}

/* Whether the region has no input on which `soft.term` holds. With the gap between the exponents known, each side only
 * adds; so it gets a variable, which a sweep leaves alone, and each of its values is asked about in turn. */
static bool holds_at_no_gap(Arena *arena, Region region, Softened soft, Term *gap) {
  soft.term = term_and(soft.term, term_eq(gap, soft.gap));
  region.goal = in_integers(arena, soft);
  Term *goal = term_and(region.care, sweep(arena, region).goal);
  Blaster *blaster = blast_start(arena, HIDES_PRODUCTS);
  const unsigned reach = term_width(soft.sum.digits);
  for (unsigned i = 0; i < 2 * reach; i++)
    if (blast_is_possible(blaster, goal, term_equals(term_plus(gap, reach), i)))
      return false;
  return !blast_is_possible(blaster, goal, term_not(term_below(term_plus(gap, reach), 2 * reach)));
}

/* A fused multiply-add rounds the software's own sum, if that is proved to be near enough in this part. */
static Answer solve_fused(Splitter *s, Region region, Term *condition, Softened soft, Term *gap) {
  Arena *arena = s->trial->arena;
  Region part = {region.goal, term_and(region.care, condition), .choices = {0}};
  part.points = points_within(s, arena, region.points, part.care);
  const OwnSum own = own_sum_find(arena, part.goal, soft.sum, soft.width, part.points);
  if (own.parts.digits) {
    trial_expect_proof(s->trial, true);
    Softened apart = soft;
    apart.term = term_not(own.is_near);
    soft = holds_at_no_gap(arena, part, apart, gap) ? term_soften(arena, part.goal, &own.parts) : soft;
  }
  part.goal = in_integers(arena, soft);
  return solve_part(s, part, condition);
}

/* Of a float without its sign: that it is finite and not zero. */
static Term *is_ordinary(Term *size) {
  return term_and(term_nonzero(size), term_below(size, real_infinity(term_width(size) + 1)));
}

Answer software_search(Trial *trial, Term *goal, Bits *variables) {
  Arena *arena = trial->arena;
  const Leaves params = trial->model.params;
  Splitter s = {trial, sample_start(arena, &trial->model, 8), goal->owner->variables, variables, .is_narrow = true};
  EACH (param, params)
    s.is_narrow &= param->width <= 16;
  Term *ordinary = term_bool(goal->owner, true);
  TermList sizes = {0};
  for (size_t i = 0; i < params.count; i++)
    if (params.items[i].kind == LEAF_FLOAT) {
      const unsigned width = leaf_format(params.items[i]);
      Term *size = size_of(circuit_from_stored(term_numbered_variable(goal->owner, params.items[i].width, i), width));
      ordinary = term_and(ordinary, is_ordinary(size));
      PUSH(arena, sizes, size);
    }
  Region all = region_of(arena, goal);
  const Softened soft = term_soften(arena, all.goal, NULL);
  Term *gap = soft.gap ? term_variable(goal->owner, term_width(soft.gap)) : NULL;
  /* Zeros, infinities and NaNs go their own short ways, but for a zero that is added to a product. A claim with no
   * floats has nothing to merge. */
  Term *goal_in_integers = in_integers(arena, soft), *whole = term_and(goal_in_integers, all.care);
  Term *only_multiplies = gap ? term_unless(soft.only_multiplies, ordinary) : term_bool(goal->owner, false);
  if (!gap && sizes.count == 3)
    only_multiplies =
        term_and(term_and(is_ordinary(sizes.items[0]), is_ordinary(sizes.items[1])), term_equals(sizes.items[2], 0));
  s.variables = goal->owner->variables;
  Answer answer =
      search(arena, sizes.count ? term_unless(whole, term_or(ordinary, only_multiplies)) : whole, 0, variables);
  if (answer != ANSWER_NONE || !sizes.count)
    return answer;
  if (leaves_have_rare(trial->model.params)) /* what the others can prove of those, they have by now */
    trial_expect_proof(trial, true);
  for (size_t i = 0; i < POOL; i++)
    PUSH(arena, all.points, some_point(&s));
  if (gap) {
    answer = solve_fused(&s, all, only_multiplies, soft, gap);
    return answer == ANSWER_NONE ? solve_fused(&s, all, ordinary, soft, gap) : answer;
  }
  all.goal = goal_in_integers;
  const bool adds = sizes.count == 2 && term_width(sizes.items[0]) == term_width(sizes.items[1]) &&
                    term_count_uses(arena, goal, PRIM_FLOAT_SUM);
  /* A sum is normalised one way after a carry and another without, which keeps its ends apart. */
  all.choices.count = adds ? all.choices.count : 0;
  answer = solve_part(&s, all, only_multiplies);
  if (answer != ANSWER_NONE)
    return answer;
  all.care = term_and(all.care, ordinary);
  return adds ? solve_both(&s, all, term_ult(sizes.items[0], sizes.items[1])) : solve_part(&s, all, ordinary);
}

static bool computes_floats(Trial *trial) {
  if (!trial_is_provable(trial))
    return false;
  Term *fails = question_of(trial)->fails;
  const size_t roundings = term_count_uses(trial->arena, fails, PRIM_ROUNDS);
  /* Operations on rare floats are circuits already, and so are not among the roundings. */
  return (roundings || leaves_have_rare(trial->model.params)) && roundings <= FEW_ROUNDINGS &&
         term_count_uses(trial->arena, fails, PRIM_SHIFT) && term_closure(trial->arena, &fails, 1).count < MOST_TERMS;
}

static void decide(Trial *trial) { question_pursue(trial, software_search); }

const Method METHOD_SOFTWARE = {"software", .applies = computes_floats, decide, .delay = 0.05, .share = 8};
