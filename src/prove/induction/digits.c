/* Guesses for a loop that divides or takes a root by long hand. Such loops keep the same few numbers, each shifted its
 * own way, and perhaps two to a register or one in two. So each slot is explained as some of those numbers side by
 * side, at a place that a counter gives. None of this is believed. */
#include "prove/induction/induction.h"

enum { SAMPLES = 96, MOST_RATE = 2, MOST_PARTS = 3, NEAR = 3, MOST_HANDS = 4, MOST_STRIDE = 4 };
/* Before the digit at some place is found. */
enum { DIGITS, REST, TRIED, LAST_DIGIT, LOW, LOWER, OPERAND, DIVISOR, ONE, NUMBER_COUNT };

typedef struct {
  Term *numbers[NUMBER_COUNT];
} Numbers;

/* The place is `offset` more than what the slot says: by its value, by what it lacks of a limit, or by its lowest one.
 */
typedef struct {
  const Slot *slot;
  const Slot *limit; /* NULL for 0 */
  const Slot *tail;  /* the digits that an unrolled loop leaves to what follows it; NULL for none */
  unsigned stride;   /* the places of one round */
  enum { FALLING, RISING, HALVING } kind;
  int offset;
} Counter;

/* A number, shifted up by `rate` for each place and by `shift`. */
typedef struct {
  size_t number;
  int rate, shift;
  bool fits, is_whole; /* none of its ones is above the slot; or below it */
} Part;

typedef struct {
  const Slot *slot;
  Part parts[MOST_PARTS];
  size_t count;
} Explanation;

typedef struct {
  Counter counter;
  VEC(Explanation) slots;
  size_t score;
} Fit;

typedef struct {
  const Loop *loop;
  Arena *arena;
  Term *divisor; /* or NULL */
  Digits digits;
  size_t places, samples;
  Numbers *numbers; /* by place */
  const Bits *states[SAMPLES];
  Bits (*values[SAMPLES])[NUMBER_COUNT]; /* by place */
  int at[SAMPLES];                       /* the place, by the counter in hand */
} Fitter;

static Bits shifted(Bits value, int count) {
  if (count <= -WIDEST || count >= WIDEST)
    return 0;
  return count < 0 ? value >> -count : value << count;
}

static Bits value_in(const Bits *state, const Slot *slot) { return state[slot->any->prim.detail]; }

static int64_t reading(Counter counter, const Bits *state) {
  const Bits value = value_in(state, counter.slot);
  const int64_t number = (int32_t)bits_signed(value, term_width(counter.slot->any));
  const int64_t limit =
      counter.limit ? (int32_t)bits_signed(value_in(state, counter.limit), term_width(counter.limit->any)) : 0;
  const int64_t tail = counter.tail ? (int32_t)value_in(state, counter.tail) : 0;
  return counter.kind == HALVING ? bits_trailing_zeros(value) : counter.kind == RISING ? limit + tail - number : number;
}

static Term *counter_at(Counter counter, int place) {
  const int read = place - counter.offset;
  Term *value = term_like(counter.slot->any,
                          counter.kind == HALVING ? shifted(1, read) : (Bits)(counter.kind == RISING ? -read : read));
  value = counter.tail ? term_add(term_resize(counter.tail->first, term_width(value), false), value) : value;
  return counter.limit ? term_add(counter.limit->first, value) : value;
}

static Bits part_in(const Fitter *f, Part part, size_t sample) {
  return shifted(f->values[sample][f->at[sample]][part.number], part.rate * f->at[sample] + part.shift);
}

/* How many of the slot's ones it would explain anew; 0 if it has a one that the slot has not. */
static size_t gain_of(const Fitter *f, const Slot *slot, Part part, const Bits *left) {
  size_t gain = 0;
  for (size_t i = 0; i < f->samples; i++) {
    const Bits bits = part_in(f, part, i) & term_most(slot->any);
    if (bits & ~value_in(f->states[i], slot))
      return 0;
    gain += (size_t)__builtin_popcountll((uint64_t)(bits & left[i])) +
            (size_t)__builtin_popcountll((uint64_t)((bits & left[i]) >> 64));
  }
  return gain;
}

static bool best_part(const Fitter *f, const Slot *slot, const Bits *left, bool stays, Part *best) {
  size_t most = 0;
  for (size_t number = stays ? DIVISOR : 0; number < (stays ? ONE : NUMBER_COUNT); number++)
    for (int turn = 0; turn <= (stays ? 0 : 2 * MOST_RATE); turn++)
      for (int count = -WIDEST; count <= WIDEST; count++) {
        const int rate = turn % 2 ? (turn + 1) / 2 : -turn / 2;
        const Part part = {number, rate, .shift = count - rate * f->at[0]};
        const size_t gain = gain_of(f, slot, part, left);
        *best = gain > most ? part : *best;
        most = gain > most ? gain : most;
      }
  return most;
}

static bool explain(const Fitter *f, const Slot *slot, bool stays, Explanation *found) {
  Bits left[SAMPLES], any = 0;
  *found = (Explanation){.slot = slot};
  for (size_t i = 0; i < f->samples; i++)
    any |= left[i] = value_in(f->states[i], slot);
  for (Part part = {0}; any && found->count < MOST_PARTS && best_part(f, slot, left, stays, &part);) {
    /* What is subtracted or compared must be there in full. */
    part.fits = part.is_whole = part.number == REST || part.number == TRIED || part.number == DIVISOR;
    any = 0;
    for (size_t i = 0; i < f->samples; i++) {
      const Bits whole = f->values[i][f->at[i]][part.number];
      part.fits &= !whole || (int)bits_length(whole) + part.rate * f->at[i] + part.shift <= (int)term_width(slot->any);
      part.is_whole &= !whole || (int)bits_trailing_zeros(whole) + part.rate * f->at[i] + part.shift >= 0;
      any |= left[i] &= ~part_in(f, part, i);
    }
    found->parts[found->count++] = part;
  }
  return found->count && !any;
}

/* What an invariant says that the slot is, or NULL. */
static Term *definition_of(const Loop *loop, const Slot *slot) {
  EACH (known, loop->invariants)
    if (known->defines.part == slot->any)
      return known->defines.value;
  return NULL;
}

static bool is_still(const Loop *loop, const Slot *slot) { return definition_of(loop, slot) == slot->first; }

static Fit fit_by(Fitter *f, Counter counter) {
  Fit fit = {.counter = counter};
  EACH (state, f->loop->states) {
    const int64_t place = reading(counter, *state) + counter.offset;
    if (place < 0 || place >= (int64_t)f->places)
      return (Fit){0};
  }
  for (size_t i = 0; i < f->samples; i++)
    f->at[i] = (int)reading(counter, f->states[i]) + counter.offset;
  bool has_rest = false;
  EACH (slot, f->loop->slots) {
    Explanation found;
    /* A divisor that stays is explained too, so that the rounds need not show again and again that it is the host's. */
    const bool stays = is_still(f->loop, slot);
    const bool is_open =
        stays ? term_width(slot->any) > UNDEF_BITS : slot->side < SIDE_ASSUME && !definition_of(f->loop, slot);
    if (slot == counter.slot || !is_open || !explain(f, slot, stays, &found))
      continue;
    PUSH(f->arena, fit.slots, found);
    fit.score += MOST_PARTS * NUMBER_COUNT - found.count;
    for (size_t i = 0; i < found.count; i++)
      has_rest |= found.parts[i].number == REST || found.parts[i].number == TRIED;
  }
  return has_rest ? fit : (Fit){0};
}

/* The loop ends near the lowest place, or starts near the highest that has a digit. */
static void try_counter(Fitter *f, Counter counter, Fit *best) {
  int64_t least = INT64_MAX, most = INT64_MIN;
  EACH (state, f->loop->states) {
    const int64_t read = reading(counter, *state);
    least = read < least ? read : least;
    most = read > most ? read : most;
  }
  int64_t top = 0;
  for (size_t i = 0; i < f->samples; i++)
    top = bits_length(f->values[i][0][DIGITS]) > top ? bits_length(f->values[i][0][DIGITS]) : top;
  for (int turn = 0; most - least < (int64_t)f->places && turn < 3 * NEAR; turn++) {
    counter.offset = (int)(turn < NEAR ? turn - least : top + turn - 2 * NEAR + 1 - most);
    const Fit fit = fit_by(f, counter);
    *best = fit.score > best->score ? fit : *best;
  }
}

static bool counts(const Fitter *f, Counter counter) {
  Term *any = counter.slot->any;
  Term *const steps[] = {[FALLING] = term_plus(any, -(Bits)counter.stride),
                         [RISING] = term_plus(any, counter.stride),
                         [HALVING] = term_op(P_LSHR, any, term_like(any, counter.stride))};
  Guess guess = {.holds = term_eq(counter.slot->next, steps[counter.kind])};
  if (counter.kind == HALVING)
    guess.holds = term_and(guess.holds, term_equals(term_op(P_CTPOP, any, NULL), 1));
  return states_filter(f->arena, (Guesses){&guess, 1, 1}, f->loop->states).count;
}

static void try_limits(Fitter *f, Counter counter, Fit *best) {
  const Loop *loop = f->loop;
  EACH (limit, loop->slots) {
    if (!is_still(loop, limit) || term_width(limit->any) != term_width(counter.slot->any) ||
        term_is_constant(limit->first))
      continue;
    counter.limit = limit;
    counter.tail = NULL;
    try_counter(f, counter, best);
    EACH (tail, loop->slots)
      if (is_still(loop, tail) && !term_is_constant(tail->first) && term_most(tail->first) < counter.stride) {
        counter.tail = tail;
        try_counter(f, counter, best);
      }
  }
}

static Fit best_fit(Fitter *f) {
  Fit best = {0};
  EACH (slot, f->loop->slots)
    for (unsigned stride = 1; stride <= MOST_STRIDE && term_width(slot->any) > UNDEF_BITS && !is_still(f->loop, slot);
         stride *= 2)
      for (unsigned kind = FALLING; kind <= HALVING; kind++) {
        const Counter counter = {slot, .stride = stride, .kind = kind};
        if (!counts(f, counter))
          continue;
        try_counter(f, counter, &best);
        if (kind == RISING)
          try_limits(f, counter, &best);
      }
  return best;
}

static Fitter fitter_of(Arena *arena, const Loop *loop, LongHand hand) {
  Fitter f = {loop, arena, hand.divisor, .digits = long_hand_digits(arena, hand)};
  f.places = f.digits.count - 1;
  f.numbers = NEW_ARRAY(arena, Numbers, f.places);
  TermList roots = {0};
  for (size_t place = 0; place < f.places; place++) {
    const Digit now = f.digits.items[place], before = f.digits.items[place + 1];
    Term *one = term_like(now.rest, 1);
    f.numbers[place] = (Numbers){{before.digits, before.rest, now.tried, term_and(before.digits, one), before.low,
                                  now.low, term_resize(hand.operand, WIDEST, false),
                                  hand.divisor ? term_resize(hand.divisor, WIDEST, false) : term_like(one, 0), one}};
    for (size_t number = 0; number < NUMBER_COUNT; number++)
      PUSH(arena, roots, f.numbers[place].numbers[number]);
  }
  const Evaluator evaluator = states_evaluator(arena, roots);
  f.samples = loop->states.count < SAMPLES ? loop->states.count : SAMPLES;
  for (size_t i = 0; i < f.samples; i++) {
    f.states[i] =
        loop->states.items[(i * loop->states.count / f.samples + loop->states.count / 2) % loop->states.count];
    f.values[i] = arena_alloc(arena, f.places, sizeof *f.values[i]);
    states_evaluate(&evaluator, f.states[i]);
    for (size_t root = 0; root < roots.count; root++)
      f.values[i][root / NUMBER_COUNT][root % NUMBER_COUNT] = evaluator.values[roots.items[root]->id];
  }
  return f;
}

static Term *shifted_term(Term *term, int count) {
  return term_op(count < 0 ? P_LSHR : P_SHL, term, term_like(term, (Bits)(count < 0 ? -count : count)));
}

/* As it does where the loop starts at the quotient's first digit. A difference can then stand for a comparison. */
static bool divisor_fits_at_places(const Fitter *f, Counter counter) {
  bool fits = f->divisor;
  for (size_t i = 0; fits && i < f->samples; i++)
    fits = bits_length(f->values[i][0][DIVISOR]) + reading(counter, f->states[i]) + counter.offset <=
           term_width(f->divisor);
  return fits;
}

static Case case_at(const Fitter *f, const Fit *fit, int place) {
  Case found = {.holds = term_bool(f->loop->count->owner, true)};
  PUSH(f->arena, found.state, {fit->counter.slot->any, counter_at(fit->counter, place)});
  EACH (each, fit->slots) {
    const int width = (int)term_width(each->slot->any);
    Term *value = term_like(each->slot->any, 0);
    for (const Part *part = each->parts; part < each->parts + each->count; part++) {
      Term *number = f->numbers[place].numbers[part->number];
      const int count = part->rate * place + part->shift;
      value = term_or(value, term_extract(shifted_term(number, count), 0, (unsigned)width));
      if (part->fits)
        found.holds = term_and(found.holds, term_equals(shifted_term(number, count < width ? count - width : 0), 0));
      if (part->is_whole && count < 0)
        found.holds = term_and(found.holds, term_equals(shifted_term(number, count > -WIDEST ? WIDEST + count : 0), 0));
    }
    PUSH(f->arena, found.state, {each->slot->any, value});
  }
  if (f->divisor)
    found.holds = term_and(found.holds, term_nonzero(f->divisor));
  if (place && divisor_fits_at_places(f, fit->counter))
    found.holds = term_and(found.holds, term_equals(shifted_term(f->divisor, place - (int)term_width(f->divisor)), 0));
  EACH (equation, found.state)
    found.holds = term_and(found.holds, term_eq(equation->part, equation->value));
  found.facts = f->digits.items[place + 1].fact;
  for (int near = place; near >= 0 && near > place - (int)fit->counter.stride; near--)
    found.facts = term_and(found.facts, f->digits.items[near].fact);
  found.first_facts = term_and(found.facts, f->digits.items[place + 1].start);
  found.last_facts = found.first_facts;
  for (int near = place < NEAR ? 0 : place - NEAR; near <= place; near++)
    found.last_facts =
        term_and(found.last_facts, term_and(f->digits.items[near].fact, f->digits.items[near].exactness));
  return found;
}

void digits_guess(const Induction *induction, Loop *loop) {
  size_t score = 0;
  for (size_t i = 0; loop->states.count && i < induction->long_hands.count && i < MOST_HANDS; i++) {
    Fitter fitter = fitter_of(induction->arena, loop, induction->long_hands.items[i]);
    const Fit fit = best_fit(&fitter);
    if (fit.score <= score)
      continue;
    score = fit.score;
    loop->cases.count = 0;
    loop->stride = fit.counter.stride;
    loop->hand = induction->long_hands.items[i];
    for (int place = 0; place < (int)fitter.places; place++)
      PUSH(induction->arena, loop->cases, case_at(&fitter, &fit, place));
  }
}
