/* Each term becomes a word of literals, lowest bit first. A function that is not looked into gives fresh bits, tied
 * to those of its other uses where their operands are equal: at once for the first few, and for the rest when a
 * solution shows the need.
 *
 * A tie says only that a function gives equal results for equal operands. So the real function satisfies them all,
 * and where the clauses have no solution the question has none. */
#include "prove/sat/blast.h"

#include "prove/sat/gate.h"

#include <stdlib.h>

enum { GATES_PER_CONFLICT = 20, FEW_USES = 16 };

typedef const Literal *Word;

struct Blaster {
  Arena *arena;
  Gates *gates;
  Hiding hides;
  VEC(Word) words; /* by id */
  TermList uses;   /* of functions */
  TermList variables;
  const Term *last; /* the goal last asked about */
  Literal last_literal;
};

Blaster *blast_start(Arena *arena, Hiding hides) {
  const Blaster blaster = {arena, gate_start(arena), .hides = hides};
  return arena_copy(arena, &blaster, sizeof blaster);
}

static Word word_of(const Blaster *b, const Term *term) { return term ? b->words.items[term->id] : NULL; }

static Literal *filled(const Blaster *b, unsigned width, Literal with) {
  Literal *word = NEW_ARRAY(b->arena, Literal, width);
  for (unsigned i = 0; i < width; i++)
    word[i] = with;
  return word;
}

/* Adds y, or if `sign` is -1 its complement, to x in place. Gives the carry. */
static Literal add(const Blaster *b, Literal *x, Word y, int sign, Literal carry, unsigned width) {
  for (unsigned i = 0; i < width; i++) {
    const Literal old = x[i];
    x[i] = gate_xor(b->gates, gate_xor(b->gates, old, sign * y[i]), carry);
    carry = gate_majority(b->gates, old, sign * y[i], carry);
  }
  return carry;
}

static Literal is_less(const Blaster *b, Word x, Word y, unsigned width, bool is_signed) {
  Literal less = GATE_FALSE;
  for (unsigned i = 0; i < width; i++) {
    const int flip = is_signed && i + 1 == width ? -1 : 1;
    less = gate_majority(b->gates, -flip * x[i], flip * y[i], less);
  }
  return less;
}

static Literal are_equal(const Blaster *b, Word x, Word y, unsigned width) {
  if (width == 1)
    return -gate_xor(b->gates, *x, *y);
  const unsigned half = width / 2;
  return gate_and(b->gates, are_equal(b, x, y, half), are_equal(b, x + half, y + half, width - half));
}

static Literal any(const Blaster *b, Word x, unsigned width) {
  Literal some = GATE_FALSE;
  for (unsigned i = 0; i < width; i++)
    some = gate_or(b->gates, some, x[i]);
  return some;
}

/* The product has `length` bits, which is at most twice the width. */
static Literal *multiply(const Blaster *b, Word x, Word y, unsigned width, unsigned length) {
  Literal *sum = filled(b, length, GATE_FALSE);
  Literal row[2 * WIDEST];
  for (unsigned i = 0; i < width; i++) {
    for (unsigned j = 0; j < length - i; j++)
      row[j] = j < width ? gate_and(b->gates, x[j], y[i]) : GATE_FALSE;
    add(b, sum + i, row, 1, GATE_FALSE, length - i);
  }
  return sum;
}

/* Long division in place: after each step the remainder so far stands in the dividend's top bits. */
static Word divide(const Blaster *b, Word x, Word y, unsigned width, bool gives_rest) {
  Literal *rest = arena_copy(b->arena, x, width * sizeof *x);
  Literal *quotient = filled(b, width, GATE_FALSE);
  for (unsigned i = width; i-- > 0;) {
    const unsigned length = width - i;
    Literal less[WIDEST];
    memcpy(less, rest + i, length * sizeof *less);
    quotient[i] = gate_and(b->gates, add(b, less, y, -1, GATE_TRUE, length), -any(b, y + length, i));
    for (unsigned j = 0; j < length; j++)
      rest[i + j] = gate_choose(b->gates, quotient[i], less[j], rest[i + j]);
  }
  return gives_rest ? rest : quotient;
}

static Word shift(const Blaster *b, Prim op, Word x, Word count, unsigned width) {
  const Literal fill = op == P_ASHR ? x[width - 1] : GATE_FALSE;
  const unsigned stages = bits_length(width - 1);
  for (unsigned stage = 0; stage <= stages; stage++) {
    const Literal shifts = stage < stages ? count[stage] : any(b, count + stages, width - stages);
    Literal *next = filled(b, width, fill);
    for (unsigned i = 0; i < width; i++) {
      const unsigned from = op == P_SHL ? i - (1U << stage) : i + (1U << stage);
      next[i] = gate_choose(b->gates, shifts, from < width ? x[from] : fill, x[i]);
    }
    x = next;
  }
  return x;
}

/* By halves. The count has `length` bits. */
static Literal *count_bits(const Blaster *b, Prim op, Word x, unsigned width, unsigned length) {
  if (width == 1) {
    Literal *count = filled(b, length, GATE_FALSE);
    count[0] = op == P_CTPOP ? *x : -*x;
    return count;
  }
  const unsigned widths[] = {width / 2, width - width / 2};
  const Word halves[] = {x, x + widths[0]};
  const size_t first = op == P_CTLZ;
  Literal *near = count_bits(b, op, halves[first], widths[first], length);
  Literal *far = count_bits(b, op, halves[!first], widths[!first], length);
  Literal *whole = filled(b, length, GATE_FALSE);
  for (unsigned i = 0; i < bits_length(widths[first]); i++)
    whole[i] = widths[first] >> i & 1 ? GATE_TRUE : GATE_FALSE;
  add(b, far, op == P_CTPOP ? near : whole, 1, GATE_FALSE, bits_length(width));
  const Literal found = op == P_CTPOP ? GATE_FALSE : any(b, halves[first], widths[first]);
  for (unsigned i = 0; i < length; i++)
    far[i] = gate_choose(b->gates, found, near[i], far[i]);
  return far;
}

/* ---- Functions ---- */

/* Products agree in their low bits if their factors do; anything else, if its operands are equal as numbers. */
static Literal same_operand(const Blaster *b, Prim op, const Term *x, const Term *y) {
  if (term_width(x) < term_width(y))
    return same_operand(b, op, y, x);
  const Literal low = are_equal(b, word_of(b, x), word_of(b, y), term_width(y));
  return op == P_MUL ? low
                     : gate_and(b->gates, low, -any(b, word_of(b, x) + term_width(y), term_width(x) - term_width(y)));
}

static bool are_akin(const Term *x, const Term *y) {
  const bool same_width = x->prim.width == y->prim.width && x->prim.from == y->prim.from;
  return x->prim.op == y->prim.op && x->prim.detail == y->prim.detail &&
         (prim_is(x->prim.op, PRIM_PRODUCT | PRIM_UNSIGNED_DIVISION) || same_width);
}

static void tie(const Blaster *b, const Term *x, const Term *y) {
  const Prim op = x->prim.op;
  for (size_t swapped = 0; are_akin(x, y) && swapped <= prim_commutes(op); swapped++) {
    Literal alike = GATE_TRUE;
    /* A quotient by zero is all ones, and so depends on the width. */
    if (x->prim.from != y->prim.from && op != P_MUL)
      alike = any(b, word_of(b, x->in[1]), x->prim.from);
    for (size_t i = 0; i < prim_operands(op); i++)
      alike = gate_and(b->gates, alike, same_operand(b, op, x->in[i], y->in[i < 2 ? i ^ swapped : i]));
    if (alike != GATE_FALSE)
      gate_assert(b->gates, gate_or(b->gates, -alike, same_operand(b, op, x, y)));
  }
}

static Bits value_of(const Blaster *b, const bool *values, const Term *term) {
  Bits value = 0;
  for (unsigned i = 0; term && i < term_width(term); i++)
    value |= (Bits)(values[abs(word_of(b, term)[i])] != (word_of(b, term)[i] < 0)) << i;
  return value;
}

/* The operands and the result of a use, in a solution. */
typedef struct {
  Bits in[3], out;
} Instance;

static bool clash(const Term *x, Instance a, const Term *y, Instance b) {
  const bool is_product = x->prim.op == P_MUL;
  const unsigned narrower = x->prim.from < y->prim.from ? x->prim.from : y->prim.from;
  const Bits mask = bits_mask(is_product ? narrower : WIDEST);
  bool alike = false;
  for (size_t swapped = 0; swapped <= prim_commutes(x->prim.op); swapped++)
    alike |= !(((a.in[0] ^ b.in[swapped]) | (a.in[1] ^ b.in[!swapped]) | (a.in[2] ^ b.in[2])) & mask);
  return alike && ((a.out ^ b.out) & mask) && are_akin(x, y) && (is_product || x->prim.from == y->prim.from || a.in[1]);
}

/* Ties each use to the last before it that the solution makes it contradict. False if there is none. */
static bool tie_clashes(const Blaster *b, const bool *values, Arena *scratch) {
  Instance *instances = NEW_ARRAY(scratch, Instance, b->uses.count);
  Term *const *uses = b->uses.items;
  bool tied = false;
  for (size_t i = 0; i < b->uses.count; i++) {
    for (size_t j = 0; j < COUNT(uses[i]->in); j++)
      instances[i].in[j] = value_of(b, values, uses[i]->in[j]);
    instances[i].out = value_of(b, values, uses[i]);
    size_t other = i;
    while (other > 0 && !clash(uses[i], instances[i], uses[other - 1], instances[other - 1]))
      other--;
    if (other)
      tie(b, uses[i], uses[other - 1]);
    tied |= other > 0;
  }
  return tied;
}

static bool is_function(const Blaster *b, const Term *term) {
  const Prim op = term->prim.op;
  const bool is_hard = (op == P_MUL && !term_is_constant(term->in[1])) || op == P_UDIV || op == P_UREM || op == P_UMULO;
  return prim_is(op, PRIM_FLOAT | PRIM_SIGNED_DIVISION | PRIM_SCALED) || op == P_SMULO ||
         (b->hides >= HIDES_PRODUCTS && is_hard);
}

static Literal bit_of(const Blaster *b, const Term *term, unsigned i) {
  Word x = word_of(b, term->in[0]);
  Word y = word_of(b, term->in[1]);
  const unsigned from = term->prim.from;
  switch (term->prim.op) {
  case P_NOT:
    return -x[i];
  case P_AND:
    return gate_and(b->gates, x[i], y[i]);
  case P_OR:
    return gate_or(b->gates, x[i], y[i]);
  case P_XOR:
    return gate_xor(b->gates, x[i], y[i]);
  case P_EQ:
    return are_equal(b, x, y, from);
  case P_ULT:
  case P_SLT:
    return is_less(b, x, y, from, term->prim.op == P_SLT);
  case P_ITE:
    return gate_choose(b->gates, *x, y[i], word_of(b, term->in[2])[i]);
  case P_EXTRACT:
    return x[term->prim.detail + i];
  case P_ZEXT:
    return i < from ? x[i] : GATE_FALSE;
  case P_SEXT:
    return x[i < from ? i : from - 1];
  case P_CONCAT:
    return i < term_width(term->in[1]) ? y[i] : x[i - term_width(term->in[1])];
  default:
    return gate_input(b->gates);
  }
}

static Word arithmetic(const Blaster *b, const Term *term) {
  const Prim op = term->prim.op;
  const unsigned width = term->prim.from;
  Word x = word_of(b, term->in[0]);
  Word y = word_of(b, term->in[1]);
  if (op == P_ADD || op == P_SUB) {
    Literal *sum = arena_copy(b->arena, x, width * sizeof *x);
    add(b, sum, y, op == P_ADD ? 1 : -1, op == P_ADD ? GATE_FALSE : GATE_TRUE, width);
    return sum;
  }
  if (op == P_MUL)
    return multiply(b, x, y, width, width);
  if (op == P_UMULO)
    return filled(b, 1, any(b, multiply(b, x, y, width, 2 * width) + width, width));
  if (op == P_UDIV || op == P_UREM)
    return divide(b, x, y, width, op == P_UREM);
  if (prim_is(op, PRIM_SHIFT))
    return shift(b, op, x, y, width);
  return prim_is(op, PRIM_COUNT) ? count_bits(b, op, x, width, width) : NULL;
}

static void blast(Blaster *b, Term *term) {
  Word word = is_function(b, term) ? NULL : arithmetic(b, term);
  Literal *bits = filled(b, term_width(term), GATE_FALSE);
  for (unsigned i = 0; i < term_width(term); i++)
    /* Known bits need no gates. This trusts term_infer_bits. */
    if (term->ones >> i & 1)
      bits[i] = GATE_TRUE;
    else if (!(term->zeros >> i & 1))
      bits[i] = word ? word[i] : bit_of(b, term, i);
  b->words.items[term->id] = bits;
  if (term->prim.op == P_VARIABLE)
    PUSH(b->arena, b->variables, term);
  if (!is_function(b, term))
    return;
  for (size_t i = 0; b->uses.count < FEW_USES && i < b->uses.count; i++)
    tie(b, term, b->uses.items[i]);
  PUSH(b->arena, b->uses, term);
}

static Literal literal_of(Blaster *b, Term *condition) {
  if (condition == b->last)
    return b->last_literal;
  Arena scratch = arena_make(b->arena->heap);
  Term *plain =
      abstract_arithmetic(&scratch, term_without_floats(&scratch, condition, b->hides), b->hides >= HIDES_PRODUCTS);
  while (b->words.count <= plain->id)
    PUSH(b->arena, b->words, NULL);
  const TermList terms = term_closure(&scratch, &plain, 1);
  EACH (term, terms)
    if (!word_of(b, *term))
      blast(b, *term);
  arena_free(&scratch);
  return *word_of(b, plain);
}

static Answer solve(Blaster *b, Literal goal, bool is_last, unsigned conflicts, Bits *variables) {
  for (bool refined = true; refined;) {
    const int result = gate_solve(b->gates, goal, is_last, conflicts);
    if (result <= 0)
      return result ? ANSWER_NONE : ANSWER_UNKNOWN;
    if (!variables && b->uses.count <= FEW_USES)
      break;
    Arena scratch = arena_make(b->arena->heap);
    const bool *values = gate_values(&scratch, b->gates);
    EACH (variable, b->variables)
      if (variables)
        variables[(*variable)->prim.detail] = value_of(b, values, *variable);
    refined = tie_clashes(b, values, &scratch);
    arena_free(&scratch);
  }
  return ANSWER_FOUND;
}

bool blast_is_possible(Blaster *b, Term *goal, Term *condition) {
  b->last_literal = literal_of(b, goal);
  b->last = goal;
  return solve(b, gate_and(b->gates, b->last_literal, literal_of(b, condition)), false, 0, NULL) != ANSWER_NONE;
}

Answer blast_narrow(Blaster *b, Term *goal, Bits *variables) {
  return solve(b, literal_of(b, goal), true, 0, variables);
}

Answer blast_search(Blaster *b, Term *goal, unsigned conflicts, Bits *variables) {
  const Literal literal = literal_of(b, goal);
  const bool too_large = conflicts && gate_count(b->gates) > GATES_PER_CONFLICT * (size_t)conflicts;
  return too_large ? ANSWER_UNKNOWN : solve(b, literal, true, conflicts, variables);
}

/* For each term, whether the count of a shift depends on it. */
static const bool *find_counts(Arena *arena, Term *goal) {
  const TermList terms = term_closure(arena, &goal, 1);
  bool *steers = NEW_ARRAY(arena, bool, goal->owner->count);
  for (size_t at = terms.count; at-- > 0;) {
    const Term *term = terms.items[at];
    for (size_t i = 0; i < COUNT(term->in) && term->in[i]; i++)
      steers[term->in[i]->id] |=
          steers[term->id] || (i && (prim_is(term->prim.op, PRIM_SHIFT) || term->prim.op == P_FSCALE));
  }
  return steers;
}

/* What says where bits go is read before them: counts of shifts first, and high bits, such as exponents, before low. */
Answer blast_search_by_diagram(Blaster *b, Term *goal, Weighting weighting, size_t most_nodes, Bits *variables) {
  const Literal literal = literal_of(b, goal);
  const bool *steers = find_counts(b->arena, goal);
  Literals order = {0};
  VEC(const Term *) owners = {0};
  for (int turn = 0; turn < 2; turn++)
    for (int place = WIDEST + abs(weighting.by); place >= -abs(weighting.by); place--)
      EACH (variable, b->variables) {
        const unsigned bit = (unsigned)(place - (*variable == weighting.variable ? weighting.by : 0));
        if (bit >= term_width(*variable) || steers[(*variable)->id] == turn)
          continue;
        PUSH(b->arena, order, word_of(b, *variable)[bit]);
        PUSH(b->arena, owners, *variable);
      }
  bool *values = NEW_ARRAY(b->arena, bool, order.count);
  const int result = bdd_solve(b->arena, b->gates, literal, order, most_nodes, values);
  if (result <= 0)
    return result ? ANSWER_NONE : ANSWER_UNKNOWN;
  for (size_t i = 0; i < order.count; i++)
    variables[owners.items[i]->prim.detail] = variables[owners.items[i]->prim.detail] << 1 | values[i];
  return ANSWER_FOUND;
}
