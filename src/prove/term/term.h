/* Expressions over the primitives. Equal terms are one object, and each is simplified as it is made, so what both
 * sides of a claim compute alike is shared and drops out of the question. A condition is a term of one bit. */
#ifndef FOIBLE_PROVE_TERM_TERM_H
#define FOIBLE_PROVE_TERM_TERM_H

#include "prove/term/primitive.h"

typedef struct Term Term;

/* Start with `Terms terms = {.arena = arena}`. */
typedef struct {
  Arena *arena;
  Term **buckets;
  size_t count, capacity;
  size_t variables;
} Terms;

struct Term {
  Bits zeros, ones; /* the bits that are known; `ones` is the value of a constant */
  Primitive prim;
  Term *in[3];
  Terms *owner;
  Term *next_in_bucket;
  size_t id; /* from 0, and greater than those of its operands */
};

typedef VEC(Term *) TermList;

Term *term_constant(Terms *terms, unsigned width, Bits value);
Term *term_variable(Terms *terms, unsigned width);
/* For a copy of one that another owner has. */
Term *term_numbered_variable(Terms *terms, unsigned width, uint64_t number);
/* `prim.from` is filled in. Operands that the primitive does not take are NULL. */
Term *term_make(Primitive prim, Term *a, Term *b, Term *c);
/* For a primitive whose result is a condition or as wide as `a`. */
Term *term_op(Prim op, Term *a, Term *b);
/* The terms that `roots` are made of, each after its operands. */
TermList term_closure(Arena *arena, Term *const *roots, size_t count);
/* Gives each term of a closure its value, by id, in room that the caller has. */
void term_evaluate_all(TermList closure, Bits *values, const Bits *variables);
/* The conditions, none of which is a conjunction, that a condition is the conjunction of. */
TermList term_conjuncts(Arena *arena, Term *condition);
/* How many of those that make up `root` have one of these traits. */
size_t term_count_uses(Arena *arena, Term *root, unsigned traits);
/* The values of all that `roots` are made of, by id. */
Bits *term_evaluate(Arena *arena, Term *const *roots, size_t count, const Bits *variables);
/* Makes a term anew from the bottom up. `change` is given each part, and what that is with its operands changed. */
Term *term_rewrite(Arena *arena, Term *root, Term *(*change)(const Term *old, Term *now, void *data), void *data);
Term *term_replace(Term *root, Term *old, Term *replacement);
/* The greatest that a term is for any value of a narrow variable. What does not depend on that is shared. */
Term *term_greatest_over(Arena *arena, Term *term, Term *variable);
/* The same value, without the choices that cannot matter. */
Term *term_prune(Term *root);
/* The same value, with sums and comparisons of floats whose exponents are known done in integers. */
Term *term_in_fixed_point(Arena *arena, Term *root);
/* What a solver sees only as a function of which some facts are known. Each includes those before it. */
typedef enum {
  HIDES_LEAST,    /* `frem` and libm */
  HIDES_PRODUCTS, /* products, quotients and roots */
  HIDES_SUMS      /* of floats */
} Hiding;

/* The same condition in integer primitives, but for those that are hidden. */
Term *term_without_floats(Arena *arena, Term *condition, Hiding hides);
/* One primitive on floats, in integer ones. For a format of more than 64 bits there is no remainder and no scaling. */
Term *term_as_circuit(Term *term);
/* A simpler term with the same value, or NULL. */
Term *term_simplify(const Term *term);
Term *term_simplify_real(const Term *term);
/* Fills in the bits that follow from those of the operands. */
void term_infer_bits(Term *term);

static inline unsigned term_width(const Term *a) { return a->prim.width; }
static inline bool term_is_constant(const Term *a) { return a->prim.op == P_CONSTANT; }
static inline bool term_is(const Term *a, Bits value) { return term_is_constant(a) && a->ones == value; }
/* Its greatest value, unsigned, as far as its known bits tell. */
static inline Bits term_most(const Term *a) { return ~a->zeros & bits_mask(term_width(a)); }

/* A constant as wide as `a`. */
static inline Term *term_like(const Term *a, Bits value) { return term_constant(a->owner, term_width(a), value); }
static inline Term *term_bool(Terms *terms, bool value) { return term_constant(terms, 1, value); }
static inline Term *term_not(Term *a) { return term_op(P_NOT, a, NULL); }
static inline Term *term_and(Term *a, Term *b) { return term_op(P_AND, a, b); }
static inline Term *term_or(Term *a, Term *b) { return term_op(P_OR, a, b); }
static inline Term *term_xor(Term *a, Term *b) { return term_op(P_XOR, a, b); }
static inline Term *term_unless(Term *a, Term *b) { return term_and(a, term_not(b)); }
static inline Term *term_add(Term *a, Term *b) { return term_op(P_ADD, a, b); }
static inline Term *term_sub(Term *a, Term *b) { return term_op(P_SUB, a, b); }
static inline Term *term_plus(Term *a, Bits value) { return term_add(a, term_like(a, value)); }
static inline Term *term_eq(Term *a, Term *b) { return term_op(P_EQ, a, b); }
static inline Term *term_ne(Term *a, Term *b) { return term_not(term_eq(a, b)); }
static inline Term *term_equals(Term *a, Bits value) { return term_eq(a, term_like(a, value)); }
static inline Term *term_nonzero(Term *a) { return term_not(term_equals(a, 0)); }
static inline Term *term_ult(Term *a, Term *b) { return term_op(P_ULT, a, b); }
static inline Term *term_ule(Term *a, Term *b) { return term_not(term_ult(b, a)); }
static inline Term *term_below(Term *a, Bits value) { return term_ult(a, term_like(a, value)); }
static inline Term *term_slt(Term *a, Term *b) { return term_op(P_SLT, a, b); }
static inline Term *term_negative(Term *a) { return term_slt(a, term_like(a, 0)); }
static inline Term *term_is_nan(Term *a) { return term_op(P_FISNAN, a, NULL); }
static inline Term *term_ite(Term *condition, Term *a, Term *b) {
  return term_make((Primitive){.op = P_ITE, .width = term_width(a)}, condition, a, b);
}
static inline Term *term_convert(Prim op, Term *a, unsigned width) {
  return term_make((Primitive){.op = op, .width = width}, a, NULL, NULL);
}
static inline Term *term_extract(Term *a, unsigned lowest, unsigned width) {
  return term_make((Primitive){.op = P_EXTRACT, .width = width, .detail = lowest}, a, NULL, NULL);
}
static inline Term *term_concat(Term *high, Term *low) {
  return term_make((Primitive){.op = P_CONCAT, .width = term_width(high) + term_width(low)}, high, low, NULL);
}
static inline Term *term_resize(Term *a, unsigned width, bool is_signed) {
  if (width <= term_width(a))
    return term_extract(a, 0, width);
  return term_convert(is_signed ? P_SEXT : P_ZEXT, a, width);
}
static inline Term *term_implies(Term *a, Term *b) { return term_or(term_not(a), b); }
/* Any value that has the known bits of the term, which may have another owner. It takes in all that the term can be. */
static inline Term *term_unknown_like(Terms *terms, const Term *term) {
  Term *any = term_variable(terms, term_width(term));
  return term_or(term_and(any, term_like(any, term_most(term) & ~term->ones)), term_like(any, term->ones));
}
static inline Term *term_round(Term *a, Rounding mode) {
  return term_make((Primitive){.op = P_FROUND, .width = term_width(a), .detail = mode}, a, NULL, NULL);
}

#endif
