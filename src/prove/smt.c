/* The encoding for Z3, in bit-vectors alone: floats have become circuits. What is left of them, and under abstraction
 * a product or a quotient, is a function of which only facts are known; so a model may be spurious, and is tried before
 * it is believed. */
#include "prove/smt.h"

#include "prove/translate.h"

#include <stdio.h>

#include <unistd.h>

enum { MOST_DISTRIBUTED = 3 };

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

static void fail(Z3_context z3, Z3_error_code code) {
  (void)fprintf(stderr, "Z3: %s\n", Z3_get_error_msg(z3, code));
  _exit(1);
}

Z3_context smt_context(void) {

  Z3_context z3 = Z3_mk_context(NULL);
  Z3_set_error_handler(z3, fail);
  return z3;
}

Z3_ast smt_number(Z3_context z3, Z3_sort sort, Bits value) {
  if (value <= UINT64_MAX)
    return Z3_mk_unsigned_int64(z3, (uint64_t)value, sort);
  char digits[48] = {0};
  char *at = digits + sizeof digits - 1;
  for (; value; value /= 10)
    *--at = (char)('0' + (int)(value % 10));
  return Z3_mk_numeral(z3, at, sort);
}

static Z3_ast number(const Smt *smt, unsigned width, Bits value) {
  return smt_number(smt->z3, Z3_mk_bv_sort(smt->z3, width), value);
}
static Z3_ast both(const Smt *smt, Z3_ast a, Z3_ast b) { return Z3_mk_and(smt->z3, 2, (Z3_ast[]){a, b}); }
static Z3_ast either(const Smt *smt, Z3_ast a, Z3_ast b) { return Z3_mk_or(smt->z3, 2, (Z3_ast[]){a, b}); }
static void know(Smt *smt, Z3_ast when, Z3_ast fact) {
  PUSH(smt->arena, smt->facts, Z3_mk_implies(smt->z3, when, fact));
}

static Z3_ast as_bits(const Smt *smt, const Term *term) {
  Z3_ast *bits = &smt->bits[term->id];
  if (!*bits)
    *bits = Z3_mk_ite(smt->z3, smt->truths[term->id], number(smt, 1, 1), number(smt, 1, 0));

  return *bits;
}

static Z3_ast as_truth(const Smt *smt, const Term *term) {
  return smt->truths[term->id] ? smt->truths[term->id] : Z3_mk_eq(smt->z3, as_bits(smt, term), number(smt, 1, 1));
}

/* The primitive as a function about which nothing is known. */
static Z3_ast opaque(Smt *smt, Primitive prim, const Z3_ast *in, unsigned count) {
  Z3_sort sorts[3];
  for (unsigned i = 0; i < count; i++)
    sorts[i] = Z3_get_sort(smt->z3, in[i]);
  const char *name = arena_printf(smt->arena, "f%d_%u_%llx", prim.op, prim.width, (unsigned long long)prim.detail);
  smt->has_functions = true;
  return Z3_mk_app(
      smt->z3,
      Z3_mk_func_decl(smt->z3, Z3_mk_string_symbol(smt->z3, name), count, sorts, Z3_mk_bv_sort(smt->z3, prim.width)),
      count, in);
}

/* A function that commutes is given its operands in order. */
static Z3_ast opaque_sorted(Smt *smt, Primitive prim, Z3_ast *in, unsigned count) {
  if (prim_commutes(prim.op)) {
    Z3_ast ordered = Z3_mk_bvule(smt->z3, in[0], in[1]);
    Z3_ast low = Z3_mk_ite(smt->z3, ordered, in[0], in[1]);
    in[1] = Z3_mk_ite(smt->z3, ordered, in[1], in[0]);
    in[0] = low;
  }
  return opaque(smt, prim, in, count);
}

static Z3_ast count_bits(const Smt *smt, Prim op, Z3_ast value, unsigned lowest, unsigned width) {
  Z3_context z3 = smt->z3;
  const unsigned size = bits_length(width);
  if (width == 1)
    return op == P_CTPOP ? Z3_mk_extract(z3, lowest, lowest, value)
                         : Z3_mk_bvnot(z3, Z3_mk_extract(z3, lowest, lowest, value));
  const unsigned widths[] = {width / 2, width - width / 2};
  const unsigned starts[] = {lowest, lowest + widths[0]};
  Z3_ast counts[2];
  for (size_t i = 0; i < 2; i++)
    counts[i] = Z3_mk_zero_ext(z3, size - bits_length(widths[i]), count_bits(smt, op, value, starts[i], widths[i]));
  if (op == P_CTPOP)
    return Z3_mk_bvadd(z3, counts[0], counts[1]);
  const size_t first = op == P_CTLZ;
  Z3_ast empty = Z3_mk_eq(z3, Z3_mk_extract(z3, starts[first] + widths[first] - 1, starts[first], value),
                          number(smt, widths[first], 0));
  return Z3_mk_ite(z3, empty, Z3_mk_bvadd(z3, counts[1 - first], number(smt, size, widths[first])), counts[first]);
}

static Z3_ast product(Smt *smt, Z3_ast a, Z3_ast b, unsigned width) {
  Z3_context z3 = smt->z3;
  if (!smt->abstracts || Z3_is_numeral_ast(z3, a) || Z3_is_numeral_ast(z3, b))
    return Z3_mk_bvmul(z3, a, b);
  Z3_ast result = opaque_sorted(smt, (Primitive){.op = P_MUL, .width = width}, (Z3_ast[]){a, b}, 2);
  for (unsigned small = 0; small < 2; small++) {
    Z3_ast factor = number(smt, width, small);
    know(smt, Z3_mk_eq(z3, a, factor), Z3_mk_eq(z3, result, small ? b : factor));
    know(smt, Z3_mk_eq(z3, b, factor), Z3_mk_eq(z3, result, small ? a : factor));
  }
  return result;
}

/* A function knows nothing of (q - 1) * b or of a choice of factors, so those are multiplied out. */
static Z3_ast distributed(Smt *smt, const Term *a, const Term *b, unsigned depth) {
  Z3_context z3 = smt->z3;
  for (size_t turn = 0; smt->abstracts && depth && turn < 2; turn++) {
    const Term *whole = turn ? b : a;
    const Term *other = turn ? a : b;
    Term *const *in = whole->in;
    if (whole->prim.op == P_ITE)
      return Z3_mk_ite(z3, as_truth(smt, in[0]), distributed(smt, in[1], other, depth - 1),
                       distributed(smt, in[2], other, depth - 1));
    if ((whole->prim.op == P_ADD && term_is_constant(in[1])) || (whole->prim.op == P_SUB && term_is_constant(in[0])))
      return (whole->prim.op == P_ADD ? Z3_mk_bvadd : Z3_mk_bvsub)(z3, distributed(smt, in[0], other, depth - 1),
                                                                   distributed(smt, in[1], other, depth - 1));
  }
  return product(smt, as_bits(smt, a), as_bits(smt, b), term_width(a));
}

static Z3_ast product_overflows(Smt *smt, Z3_ast a, Z3_ast b, unsigned width, bool is_signed) {
  Z3_context z3 = smt->z3;
  Z3_ast (*const extend)(Z3_context, unsigned, Z3_ast) = is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext;
  Z3_ast wide = product(smt, extend(z3, width, a), extend(z3, width, b), 2 * width);
  return Z3_mk_not(z3, Z3_mk_eq(z3, wide, extend(z3, width, Z3_mk_extract(z3, width - 1, 0, wide))));
}

static Z3_ast negate_if(const Smt *smt, Z3_ast condition, Z3_ast value) {
  return Z3_mk_ite(smt->z3, condition, Z3_mk_bvneg(smt->z3, value), value);
}

/* Signed division is unsigned division of the magnitudes, so that the two kinds share their functions. */
static Z3_ast abstract_division(Smt *smt, const Term *term, Z3_ast a, Z3_ast b) {
  Z3_context z3 = smt->z3;
  const unsigned width = term_width(term);
  const Prim op = term->prim.op;
  Z3_ast zero = number(smt, width, 0);
  Z3_ast negative[] = {Z3_mk_false(z3), Z3_mk_false(z3)};
  Z3_ast in[] = {a, b};
  for (size_t i = 0; i < 2 && (op == P_SDIV || op == P_SREM); i++) {
    negative[i] = Z3_mk_bvslt(z3, in[i], zero);
    in[i] = negate_if(smt, negative[i], in[i]);
  }
  Z3_ast quotient = opaque(smt, (Primitive){.op = P_UDIV, .width = width}, in, 2);
  Z3_ast rest = opaque(smt, (Primitive){.op = P_UREM, .width = width}, in, 2);
  Z3_ast divides = Z3_mk_not(z3, Z3_mk_eq(z3, b, zero));
  know(smt, divides,
       both(smt, Z3_mk_bvult(z3, rest, in[1]),
            both(smt, Z3_mk_bvule(z3, quotient, in[0]), Z3_mk_bvule(z3, rest, in[0]))));
  know(smt, Z3_mk_bvult(z3, in[0], in[1]), both(smt, Z3_mk_eq(z3, quotient, zero), Z3_mk_eq(z3, rest, in[0])));
  know(smt, Z3_mk_eq(z3, in[1], number(smt, width, 1)), Z3_mk_eq(z3, quotient, in[0]));
  quotient = negate_if(smt, Z3_mk_xor(z3, negative[0], negative[1]), quotient);
  rest = negate_if(smt, negative[0], rest);
  know(smt, divides, Z3_mk_eq(z3, rest, Z3_mk_bvsub(z3, a, product(smt, quotient, b, width))));
  return op == P_UDIV || op == P_SDIV ? quotient : rest;
}

static Z3_ast encode_bits(Smt *smt, const Term *term) {
  static const Binary BINARY[] = {[P_ADD] = Z3_mk_bvadd,    [P_SUB] = Z3_mk_bvsub,   [P_UDIV] = Z3_mk_bvudiv,
                                  [P_UREM] = Z3_mk_bvurem,  [P_SDIV] = Z3_mk_bvsdiv, [P_SREM] = Z3_mk_bvsrem,
                                  [P_AND] = Z3_mk_bvand,    [P_OR] = Z3_mk_bvor,     [P_XOR] = Z3_mk_bvxor,
                                  [P_SHL] = Z3_mk_bvshl,    [P_LSHR] = Z3_mk_bvlshr, [P_ASHR] = Z3_mk_bvashr,
                                  [P_CONCAT] = Z3_mk_concat};
  Z3_context z3 = smt->z3;
  const Primitive prim = term->prim;
  Z3_ast a = as_bits(smt, term->in[0]);
  Z3_ast b = term->in[1] ? as_bits(smt, term->in[1]) : NULL;
  if (prim.op >= P_FNEG)
    return opaque_sorted(smt, prim, (Z3_ast[]){a, b, term->in[2] ? as_bits(smt, term->in[2]) : NULL},
                         prim_operands(prim.op));
  switch (prim.op) {
  case P_MUL:
    return distributed(smt, term->in[0], term->in[1], MOST_DISTRIBUTED);
  case P_NOT:
    return Z3_mk_bvnot(z3, a);
  case P_EXTRACT:
    return Z3_mk_extract(z3, (unsigned)prim.detail + prim.width - 1, (unsigned)prim.detail, a);
  case P_ZEXT:
    return Z3_mk_zero_ext(z3, prim.width - prim.from, a);
  case P_SEXT:
    return Z3_mk_sign_ext(z3, prim.width - prim.from, a);
  case P_CTPOP:
  case P_CTLZ:
  case P_CTTZ:
    return Z3_mk_zero_ext(z3, prim.width - bits_length(prim.width), count_bits(smt, prim.op, a, 0, prim.width));
  default:
    return smt->abstracts && prim.op >= P_UDIV && prim.op <= P_SREM ? abstract_division(smt, term, a, b)
                                                                    : BINARY[prim.op](z3, a, b);
  }
}

/* NULL if the term is not a test. */
static Z3_ast encode_truth(Smt *smt, const Term *term) {
  static const Binary TESTS[] = {[P_EQ] = Z3_mk_eq, [P_ULT] = Z3_mk_bvult, [P_SLT] = Z3_mk_bvslt};
  Z3_context z3 = smt->z3;
  const Term *a = term->in[0];
  const Term *b = term->in[1];
  const Prim op = term->prim.op;
  switch (op) {
  case P_NOT:
    return Z3_mk_not(z3, as_truth(smt, a));
  case P_AND:
  case P_OR:
    return (op == P_AND ? both : either)(smt, as_truth(smt, a), as_truth(smt, b));
  case P_XOR:
    return Z3_mk_xor(z3, as_truth(smt, a), as_truth(smt, b));
  case P_ITE:
    return Z3_mk_ite(z3, as_truth(smt, a), as_truth(smt, b), as_truth(smt, term->in[2]));
  case P_EQ:
  case P_ULT:
  case P_SLT:
    return TESTS[op](z3, as_bits(smt, a), as_bits(smt, b));
  case P_UMULO:
  case P_SMULO:
    return product_overflows(smt, as_bits(smt, a), as_bits(smt, b), term->prim.from, op == P_SMULO);
  default:
    return NULL;
  }
}

static void encode_term(Smt *smt, const Term *term) {
  Z3_context z3 = smt->z3;
  const Prim op = term->prim.op;
  const size_t id = term->id;
  Term *const *in = term->in;
  smt->truths[id] = term_width(term) == 1 ? encode_truth(smt, term) : NULL;
  if (smt->truths[id])
    return;
  if (op == P_CONSTANT) {
    smt->bits[id] = number(smt, term_width(term), term->ones);
  } else if (op == P_VARIABLE) {
    smt->bits[id] = Z3_mk_const(z3, Z3_mk_int_symbol(z3, (int)term->prim.detail), Z3_mk_bv_sort(z3, term_width(term)));
  } else if (op == P_ITE) {
    smt->bits[id] = Z3_mk_ite(z3, as_truth(smt, in[0]), as_bits(smt, in[1]), as_bits(smt, in[2]));
  } else {
    smt->bits[id] = encode_bits(smt, term);
  }
}

Z3_ast smt_encode(Smt *smt, Term *goal) {
  goal = term_without_floats(smt->arena, goal, smt->abstracts);
  const size_t count = goal->owner->count;
  smt->bits = NEW_ARRAY(smt->arena, Z3_ast, count);

  smt->truths = NEW_ARRAY(smt->arena, Z3_ast, count);
  smt->terms = term_closure(smt->arena, &goal, 1);
  EACH (term, smt->terms)
    encode_term(smt, *term);
  return as_truth(smt, goal);
}

Bits smt_value(Z3_context z3, Z3_model model, Z3_ast unknown) {
  Z3_ast value = NULL;
  const bool known = Z3_model_eval(z3, model, unknown, true, &value) && Z3_is_numeral_ast(z3, value);
  return known ? scalar_parse_integer(Z3_get_numeral_string(z3, value), NULL) : 0;
}
