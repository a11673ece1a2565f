#include "prove/term/own_sum.h"

/* How many of the circuit's top digits may be zeros, where its sum is not exact. */
enum { CANCELLED = 2, MOST_POINTS = 400 };

typedef VEC(Bits *) Rows; /* the values of terms, by id, at each point */

static Term *above(Term *digits, int place) {
  return place >= (int)term_width(digits)
             ? term_constant(digits->owner, WIDEST, 0)
             : term_resize(term_extract(digits, (unsigned)place, term_width(digits) - (unsigned)place), WIDEST, false);
}

static Term *has_below(Term *digits, int place) {
  return term_nonzero(term_and(digits, term_like(digits, bits_mask((unsigned)place))));
}

/* That `own` is `sum` times 2^by; or has the same digits down to the one that rounds, and some or none after it alike.
 */
static Term *is_near(Term *own, Term *sum, int by, unsigned width) {
  Term *longer = by < 0 ? sum : own, *shorter = by < 0 ? own : sum;
  const int distance = by < 0 ? -by : by;
  Term *is_exact = term_unless(term_eq(above(longer, distance), above(shorter, 0)), has_below(longer, distance));
  const int cut = (int)(term_width(sum) - CANCELLED - precision(width) - 1);
  if (cut + by < 0)
    return is_exact;
  Term *agree =
      term_and(term_eq(above(own, cut + by), above(sum, cut)), term_eq(has_below(own, cut + by), has_below(sum, cut)));
  return term_or(is_exact, term_and(agree, term_nonzero(above(sum, cut + (int)precision(width)))));
}

static int length_at(const Bits *row, const Term *term) { return (int)bits_length(row[term->id]); }
static Int128 value_at(const Bits *row, const Term *term) { return bits_signed(row[term->id], term_width(term)); }

/* The exponent of the lowest digit of `own`, but for a constant. */
static Int128 unit_at(const Bits *row, Term *own, Parts sum) {
  return value_at(row, sum.exponent) + length_at(row, sum.digits) - length_at(row, own);
}

static bool is_like(Rows rows, Term *own, Parts sum, unsigned width) {
  EACH (row, rows) {
    const Bits a = (*row)[own->id], b = (*row)[sum.digits->id];
    if (!a || ((a << (WIDEST - bits_length(a))) ^ (b << (WIDEST - bits_length(b)))) >> (WIDEST - precision(width)))
      return false;
  }
  return true;
}

/* A term that has the value of unit_at, or NULL. */
static Term *find_unit(TermList terms, Rows rows, Term *own, Parts sum) {
  EACH (term, terms) {
    const Int128 offset = unit_at(rows.items[0], own, sum) - value_at(rows.items[0], *term);
    bool fits = term_width(*term) >= EXPONENT_BITS && term_width(*term) <= 64;
    for (size_t i = 0; fits && i < rows.count; i++)
      fits = unit_at(rows.items[i], own, sum) - value_at(rows.items[i], *term) == offset;
    if (fits)
      return term_plus(term_extract(*term, 0, EXPONENT_BITS), (Bits)offset);
  }
  return NULL;
}

static OwnSum describe(Rows rows, Term *own, Term *unit, Parts sum, unsigned width) {
  int least = WIDEST, most = -WIDEST;
  EACH (row, rows) {
    const int by = length_at(*row, own) - length_at(*row, sum.digits);
    least = by < least ? by : least;
    most = by > most ? by : most;
  }
  Term *near = term_and(term_equals(own, 0), term_equals(sum.digits, 0));
  for (int by = least; by <= most; by++)
    near =
        term_or(near, term_and(term_eq(sum.exponent, term_plus(unit, (Bits)by)), is_near(own, sum.digits, by, width)));
  /* A sum of zeros may have any exponent: it is packed as a zero. */
  Term *zeros = term_op(P_CTLZ, own, NULL);
  Term *top = term_plus(unit, (Bits)term_width(own) - term_width(sum.digits));
  return (OwnSum){{sum.sign, term_sub(top, term_extract(zeros, 0, EXPONENT_BITS)), term_op(P_SHL, own, zeros)}, near};
}

OwnSum own_sum_find(Arena *arena, Term *root, Parts sum, unsigned width, Points points) {
  const TermList terms = term_closure(arena, &root, 1);
  Rows rows = {0};
  for (size_t i = 0; i < points.count && rows.count < MOST_POINTS; i++) {
    Bits *row = term_evaluate(arena, (Term *[]){root, sum.exponent, sum.digits}, 3, points.items[i]);
    if (row[sum.digits->id])
      PUSH(arena, rows, row);
  }
  /* It is told by the count of its leading zeros. */
  EACH (term, terms) {
    Term *own = (*term)->in[0];
    if ((*term)->prim.op != P_CTLZ || !rows.count || term_width(own) < 2 * precision(width) ||
        !is_like(rows, own, sum, width))
      continue;
    Term *unit = find_unit(terms, rows, own, sum);
    if (unit)
      return describe(rows, own, unit, sum, width);
  }
  return (OwnSum){0};
}
