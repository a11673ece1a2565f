/* What is often true of a loop's state. Only the guesses that fit all the states of runs are given, and none is
 * believed. */
#include "prove/induction/induction.h"

enum { MOST_BOUNDS = 24, MOST_SUMMED = 8, MOST_APPLICATIONS = 6, FARTHEST_OFFSET = 3 };

typedef VEC(Slot) Slots;

typedef struct {
  const Induction *induction;
  const Loop *loop;
  Arena *arena;
  Guesses guesses;
  Slots moving;               /* those that change. Their `next` is over them, and over what the others start as */
  TermList bounds;            /* what does not change */
  bool is_signed[WIDEST + 1]; /* for each width, whether a round tests a sign */
  Restater settler;           /* makes a term so */
} Guesser;

static void guess(Guesser *g, Term *holds) {
  if (!term_is_constant(holds))
    PUSH(g->arena, g->guesses, {.holds = holds});
}

static void guess_hard(Guesser *g, Term *holds) { PUSH(g->arena, g->guesses, {.holds = holds, .is_hard = true}); }

static void define(Guesser *g, Term *variable, Term *value) {
  PUSH(g->arena, g->guesses, {term_eq(variable, value), .defines = {variable, value}});
}

static void define_hard(Guesser *g, Term *variable, Term *value) {
  define(g, variable, value);
  g->guesses.items[g->guesses.count - 1].is_hard = true;
}

static Term *like(Term *value, const Term *other) { return term_resize(value, term_width(other), false); }
static Term *times(Term *a, Term *b) { return term_op(P_MUL, a, b); }

bool guess_is_outside(const Induction *induction, const Loop *loop, Term *term) {
  Arena scratch = arena_make(induction->arena->heap);
  const TermList parts = term_closure(&scratch, &term, 1);
  bool is_outside = true;
  EACH (part, parts) {
    if ((*part)->prim.op != P_VARIABLE)
      continue;
    /* What is loaded or chosen in a round comes after that. */
    is_outside &= !loop || (*part)->prim.detail < loop->stretch->moved->prim.detail;
    EACH (each, induction->loops)
      for (size_t i = 0; !loop && i < each->slots.count; i++)
        is_outside &= each->slots.items[i].any != *part;
  }
  arena_free(&scratch);
  return is_outside;
}

Restater guess_advancer(const Induction *induction, const Loop *loop) {
  Equations step = {0};
  EACH (slot, loop->slots) {
    PUSH(induction->arena, step, {slot->any, slot->next});
    PUSH(induction->arena, step, {slot->first, slot->first}); /* as lasting.c tells */
  }
  return restate_once(induction->arena, induction->terms, step);
}

static void add_bound(Guesser *g, Term *bound) {
  EACH (old, g->bounds)
    if (*old == bound)
      return;
  if (g->bounds.count < MOST_BOUNDS && term_width(bound) > UNDEF_BITS && guess_is_outside(g->induction, g->loop, bound))
    PUSH(g->arena, g->bounds, bound);
}

/* What is compared with the state on the way round, and what the slots start as. */
static void find_bounds(Guesser *g) {
  Term *makes = restate(&g->settler, g->loop->makes[0]);
  const TermList parts = term_closure(g->arena, &makes, 1);
  for (size_t at = parts.count; at-- > 0;) {
    Term *part = parts.items[at];
    g->is_signed[part->prim.from] |= part->prim.op == P_SLT;
    for (size_t i = 0; prim_is(part->prim.op, PRIM_TEST) && part->in[1] && i < 2; i++)
      if (!guess_is_outside(g->induction, g->loop, part->in[!i]))
        add_bound(g, part->in[i]);
  }
  EACH (slot, g->loop->slots)
    add_bound(g, slot->first);
}

/* Starts with the guesses that slots stay as they are. */
static Guesser start(const Induction *induction, const Loop *loop) {
  Guesser g = {induction, loop, .arena = induction->arena};
  EACH (slot, loop->slots)
    if (slot->any != loop->count)
      define(&g, slot->any, slot->first);
  g.guesses = states_filter(g.arena, g.guesses, loop->states);
  Equations settled = {0};
  EACH (still, g.guesses)
    PUSH(g.arena, settled, still->defines);
  PUSH(g.arena, settled, {loop->stretch->moved, term_bool(induction->terms, true)});
  g.settler = restate_once(g.arena, induction->terms, settled);
  EACH (slot, loop->slots)
    if (!table_get_at(&g.settler.values, slot->any))
      PUSH(g.arena, g.moving, {slot->side, slot->any, slot->first, restate(&g.settler, slot->next)});
  find_bounds(&g);
  return g;
}

/* What a round adds to the slot, if that does not depend on the slot itself. */
static Term *stride_of(Guesser *g, const Slot *slot) { return restate(&g->settler, term_sub(slot->next, slot->any)); }

/* 0 + 1 + ... + (count - 1) */
static Term *triangle(Term *count, const Term *other) {
  Term *wide = term_resize(count, WIDEST, false);
  return like(term_op(P_LSHR, term_sub(times(wide, wide), wide), term_like(wide, 1)), other);
}

/* Values as functions of the count: of counters, of sums of counters, and of what is shifted. */
static void guess_closed_forms(Guesser *g) {
  Term *count = g->loop->count;
  Equations counters = {0};
  EACH (slot, g->moving) {
    Term *stride = stride_of(g, slot), *next = slot->next;
    const Prim op = next->prim.op;
    if (slot->any != count && guess_is_outside(g->induction, g->loop, stride)) {
      PUSH(g->arena, counters, {slot->any, term_add(slot->first, times(stride, like(count, stride)))});
      define(g, slot->any, counters.items[counters.count - 1].value);
      g->guesses.items[g->guesses.count - 1].is_hard = !term_is_constant(stride);
    } else if (prim_is(op, PRIM_SHIFT) && next->in[0] == slot->any && term_is_constant(next->in[1])) {
      guess(g, term_eq(slot->any, term_op(op, slot->first, times(next->in[1], like(count, next)))));
    }
  }
  Restater closer = restate_once(g->arena, g->induction->terms, counters);
  EACH (slot, g->moving) {
    Term *stride = restate(&closer, stride_of(g, slot));
    Term *at[2];
    for (size_t round = 0; round < COUNT(at); round++) {
      Equation fixed = {count, term_like(count, round)};
      Restater fixer = restate_once(g->arena, g->induction->terms, (Equations){&fixed, 1, 1});
      at[round] = restate(&fixer, stride);
    }
    if (at[0] == at[1] || !guess_is_outside(g->induction, g->loop, at[0]))
      continue;
    Term *growth = times(restate(&closer, term_sub(at[1], at[0])), triangle(count, stride));
    define_hard(g, slot->any, term_add(slot->first, term_add(times(at[0], like(count, stride)), growth)));
  }
}

/* That a counter is a multiple of another, or is an argument's address indexed by it. These come before the closed
 * forms, since the two may start from terms that look nothing alike. */
static void guess_multiples(Guesser *g, const Slot *slot) {
  const Term *stride = stride_of(g, slot);
  EACH (other, g->moving) {
    const Term *unit = stride_of(g, other);
    const bool are_counters =
        other != slot && other->side < SIDE_ASSUME && term_is_constant(stride) && term_is_constant(unit) && unit->ones;
    if (!are_counters || stride->ones % unit->ones || term_width(unit) != term_width(stride) ||
        (unit == stride && other > slot))
      continue;
    Term *multiple = times(other->any, term_like(stride, stride->ones / unit->ones));
    define(g, slot->any, multiple);
    for (size_t i = 0; i < g->induction->trial->model.params.count; i++) {
      Term *param = g->induction->question->world.params[i];
      if (term_width(param) == term_width(stride))
        define(g, slot->any, term_add(param, multiple));
    }
  }
}

static Term *change_of(const Slot *slot, Prim op) { return term_op(op == P_ADD ? P_SUB : op, slot->any, slot->first); }

/* That a slot is another, or gathers what several of the other side's do. */
static void guess_equals(Guesser *g, const Slot *slot) {
  Slots others = {0};
  EACH (other, g->moving) {
    const bool is_alike = term_width(other->any) == term_width(slot->any);
    for (int is_signed = 0; other != slot && is_signed <= !is_alike; is_signed++)
      if (is_alike ? other < slot : term_width(other->any) < term_width(slot->any))
        define(g, slot->any, term_resize(other->any, term_width(slot->any), is_signed));
    const bool counts = guess_is_outside(g->induction, g->loop, stride_of(g, other));
    if (is_alike && other->side != slot->side && !counts && others.count < MOST_SUMMED)
      PUSH(g->arena, others, *other);
    if (is_alike && other < slot && !counts && term_width(slot->any) > UNDEF_BITS)
      guess(g, term_eq(term_add(slot->any, other->any), term_add(slot->first, other->first)));
  }
  static const Prim GATHERS[] = {P_ADD, P_XOR};
  for (size_t i = 0; i < COUNT(GATHERS) && term_width(slot->any) > UNDEF_BITS; i++)
    for (size_t set = 1; set < (size_t)1 << others.count; set++) {
      Term *total = slot->first;
      for (size_t member = 0; member < others.count; member++)
        total = set >> member & 1 ? term_op(GATHERS[i], total, change_of(&others.items[member], GATHERS[i])) : total;
      if (set & (set - 1) || slot->side == SIDE_HOST)
        define(g, slot->any, total);
    }
}

static void guess_orders(Guesser *g, Term *a, Term *b) {
  for (int is_signed = 0; term_width(a) == term_width(b) && is_signed <= g->is_signed[term_width(a)]; is_signed++) {
    const Prim less = is_signed ? P_SLT : P_ULT;
    Term *const orders[] = {term_op(less, a, b), term_op(less, b, a)};
    for (size_t i = 0; i < COUNT(orders); i++) {
      guess(g, orders[i]);
      guess(g, term_not(orders[i]));
    }
  }
}

/* A counter that may wrap has still gone no further than to its bound. */
static void guess_bounds(Guesser *g, const Slot *slot) {
  Term *stride = stride_of(g, slot);
  EACH (bound, g->bounds) {
    guess_orders(g, slot->any, *bound);
    if (!term_is_constant(stride) || term_width(*bound) != term_width(stride) || *bound == slot->first)
      continue;
    const bool falls = term_is(term_negative(stride), 1);
    Term *gone = falls ? term_sub(slot->first, slot->any) : term_sub(slot->any, slot->first);
    guess(g, term_ult(gone, falls ? term_sub(slot->first, *bound) : term_sub(*bound, slot->first)));
  }
  EACH (other, g->moving)
    if (other < slot)
      guess_orders(g, slot->any, other->any);
}

/* So that a narrow counter has not wrapped, and is the count itself once it is widened. */
static void guess_count(Guesser *g, const Slot *slot) {
  const Term *stride = stride_of(g, slot);
  const unsigned width = term_width(stride);
  if (!term_is_constant(stride) || !stride->ones || width > 64 || (width == 64 && !g->is_signed[width]))
    return;
  const unsigned spare = width - bits_trailing_zeros(stride->ones);
  for (unsigned length = spare - 1; length <= spare && length < 64; length++)
    guess(g, term_below(g->loop->count, (Bits)1 << length));
}

/* The operations that are hard to do, on values from outside the loops. */
static TermList find_applications(const Guesser *g) {
  const TermList parts = term_closure(g->arena, &g->induction->fails, 1);
  TermList found = {0};
  EACH (part, parts) {
    const bool is_hard = prim_is((*part)->prim.op, PRIM_PRODUCT | PRIM_DIVISION | PRIM_COUNT);
    if (is_hard && found.count < MOST_APPLICATIONS && guess_is_outside(g->induction, NULL, *part))
      PUSH(g->arena, found, *part);
  }
  return found;
}

/* The operand itself, and each slot that starts as it. */
static TermList stand_ins(const Guesser *g, Term *operand) {
  TermList found = {0};
  Guesses starts = {0};
  PUSH(g->arena, found, operand);
  EACH (slot, g->moving)
    if (operand && slot->any != g->loop->count)
      PUSH(g->arena, starts, {term_eq(like(slot->first, operand), operand), .defines = {slot->any, NULL}});
  starts = states_filter(g->arena, starts, g->loop->states);
  EACH (start, starts)
    PUSH(g->arena, found, like(start->defines.part, operand));
  return found;
}

/* That what is left to do is the same operation on the slots, and that one of them holds what is done. */
static void guess_rest_of(Guesser *g, Term *whole) {
  const TermList firsts = stand_ins(g, whole->in[0]), seconds = stand_ins(g, whole->in[1]);
  EACH (a, firsts)
    EACH (b, seconds) {
      Term *rest = term_make(whole->prim, *a, *b, NULL);
      if (rest == whole)
        continue;
      guess_hard(g, term_eq(rest, whole));
      EACH (slot, g->moving) {
        Term *done = like(change_of(slot, P_ADD), whole);
        guess_hard(g, term_eq(term_add(rest, done), whole));
        guess_hard(g, term_eq(term_sub(rest, done), whole));
      }
    }
}

/* That a slot is doubled modulo another, and is reduced after that or else in the next round. */
static void guess_remainders(Guesser *g, const Slot *slot) {
  Term *count = g->loop->count;
  EACH (divisor, g->bounds) {
    if (term_width(slot->any) > 64 || term_width(*divisor) != term_width(slot->any) || term_is_constant(*divisor))
      continue;
    Term *before = like(term_scaled_remainder(slot->first, term_plus(count, ~(Bits)0), *divisor), slot->any);
    Term *const values[] = {term_op(P_SHL, before, term_like(before, 1)),
                            like(term_scaled_remainder(slot->first, count, *divisor), slot->any)};
    for (size_t i = 0; i < COUNT(values); i++) {
      define_hard(g, slot->any, term_ite(term_equals(count, 0), slot->first, values[i]));
    }
    guess(g, term_ult(term_op(P_LSHR, slot->any, term_like(slot->any, 1)), *divisor));
  }
}

/* An equation within a hint may be true by itself, and is then put in. */
static void take_definitions(Guesser *g, Term *hint) {
  const TermList parts = term_closure(g->arena, &hint, 1);
  EACH (part, parts)
    for (size_t i = 0; (*part)->prim.op == P_EQ && i < 2; i++)
      EACH (slot, g->moving)
        if (slot->any == (*part)->in[i]) {
          define_hard(g, slot->any, (*part)->in[!i]);
        }
}

/* A round has each hint at most once. */
static void take_hints(Guesser *g, Side side) {
  const Visit *visits = g->loop->stretch->visits[side];
  const HintTerms *hints = g->induction->question->sides[side]->hints.items;
  const size_t second = visits[AFTER_ROUND].so_far.hints.count;
  for (size_t i = visits[AFTER_LEAP].so_far.hints.count; i < second; i++)
    for (size_t next = second; next < visits[AFTER_TWO_ROUNDS].so_far.hints.count; next++) {
      if (hints[next].step != hints[i].step)
        continue;
      Term *holds = term_not(hints[i].broken);
      PUSH(g->arena, g->guesses,
           {holds, term_not(hints[next].broken), .is_hard = term_count_uses(g->arena, holds, PRIM_NONLINEAR)});
      take_definitions(g, restate(&g->settler, holds));
    }
}

Guesses guess_invariants(const Induction *induction, const Loop *loop) {
  Guesser g = start(induction, loop);
  EACH (slot, g.moving)
    if (slot->side < SIDE_ASSUME)
      guess_multiples(&g, slot);
  guess_closed_forms(&g);
  const bool has_remainder = term_count_uses(g.arena, induction->fails, PRIM_SCALED);
  EACH (slot, g.moving) {
    guess_equals(&g, slot);
    guess_count(&g, slot);
    if (slot->any != loop->count)
      guess_bounds(&g, slot);
    if (has_remainder)
      guess_remainders(&g, slot);
  }
  const TermList applications = find_applications(&g);
  EACH (application, applications)
    guess_rest_of(&g, *application);
  for (Side side = 0; side < SIDE_ASSUME; side++)
    take_hints(&g, side);
  return states_filter(g.arena, g.guesses, loop->states);
}

Guesses guess_last_count(const Induction *induction, const Loop *loop) {
  Guesser g = start(induction, loop);
  g.guesses.count = 0;
  EACH (slot, g.moving) {
    Term *stride = stride_of(&g, slot);
    const bool rises = term_is(stride, 1), falls = term_is(term_plus(stride, 1), 0);
    EACH (bound, g.bounds)
      for (int offset = 0; (rises || falls) && term_width(*bound) == term_width(stride) && offset <= FARTHEST_OFFSET;
           offset++) {
        Term *distance = rises ? term_sub(*bound, slot->first) : term_sub(slot->first, *bound);
        define(&g, loop->count, term_plus(like(distance, loop->count), -(Bits)offset));
      }
  }
  return loop->lasts.count ? states_filter(g.arena, g.guesses, loop->lasts) : (Guesses){0};
}

Guesses guess_measures(const Induction *induction, const Loop *loop) {
  Guesser g = start(induction, loop);
  g.guesses.count = 0;
  /* A slot that was thought to stay need not, so these are over the real next state. */
  Restater advancer = guess_advancer(induction, loop);
  TermList measures = {0};
  EACH (slot, g.moving) {
    Term *sign = term_like(slot->any, bits_sign(term_width(slot->any)));
    Term *const forms[] = {slot->any, term_not(slot->any), term_xor(slot->any, sign),
                           term_not(term_xor(slot->any, sign))};
    for (size_t i = 0; i < COUNT(forms); i++)
      PUSH(g.arena, measures, forms[i]);
    EACH (other, g.moving)
      if (other < slot && term_width(other->any) == term_width(slot->any) && term_width(slot->any) < WIDEST)
        PUSH(g.arena, measures,
             term_add(term_resize(slot->any, WIDEST, false), term_resize(other->any, WIDEST, false)));
  }
  EACH (measure, measures)
    guess(&g, term_or(term_not(loop->makes[1]), term_ult(restate(&advancer, *measure), *measure)));
  return states_filter(g.arena, g.guesses, loop->states);
}
