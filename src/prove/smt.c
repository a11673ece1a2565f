/* The encoding for Z3. A term has up to three views, as bits, as a float and as a truth, so that a chain of float
 * operations never passes through bits. `frem` is not SMT's remainder, and like libm it is always a function of which
 * only facts are known; so a model may be spurious, and is tried before it is believed. */
#include "prove/smt.h"

#include "prove/translate.h"

#include <stdio.h>
#include <unistd.h>

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

static void fail(Z3_context z3, Z3_error_code code) {
  (void)fprintf(stderr, "Z3: %s\n", Z3_get_error_msg(z3, code));
  _exit(1);
}

Z3_context smt_context(void) {
  Z3_global_param_set("rewriter.hi_fp_unspecified", "true");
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

static Z3_sort real_sort(Smt *smt, unsigned width) {
  smt->has_floats = true;
  return Z3_mk_fpa_sort(smt->z3, width - 1 - real_fraction_bits(width), real_fraction_bits(width) + 1);
}

static Z3_ast as_bits(const Smt *smt, const Term *term) {
  Z3_ast *bits = &smt->bits[term->id];
  if (!*bits && smt->truths[term->id])
    *bits = Z3_mk_ite(smt->z3, smt->truths[term->id], number(smt, 1, 1), number(smt, 1, 0));
  else if (!*bits)
    *bits = Z3_mk_fpa_to_ieee_bv(smt->z3, smt->reals[term->id]);
  return *bits;
}

static Z3_ast as_truth(const Smt *smt, const Term *term) {
  return smt->truths[term->id] ? smt->truths[term->id] : Z3_mk_eq(smt->z3, as_bits(smt, term), number(smt, 1, 1));
}

static Z3_ast as_real(Smt *smt, const Term *term) {
  Z3_sort sort = real_sort(smt, term_width(term));
  return smt->reals[term->id] ? smt->reals[term->id] : Z3_mk_fpa_to_fp_bv(smt->z3, as_bits(smt, term), sort);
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

/* ---- Integers ---- */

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
  switch (prim.op) {
  case P_MUL:
    return product(smt, a, b, prim.width);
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
  case P_FNEG:
    return Z3_mk_bvxor(z3, a, number(smt, prim.width, bits_sign(prim.width)));
  case P_FABS:
    return Z3_mk_bvand(z3, a, number(smt, prim.width, bits_mask(prim.width - 1)));
  case P_LIBM:
    return opaque(smt, prim, (Z3_ast[]){a, b}, 2);
  default:
    return smt->abstracts && prim.op >= P_UDIV && prim.op <= P_SREM ? abstract_division(smt, term, a, b)
                                                                    : BINARY[prim.op](z3, a, b);
  }
}

/* ---- Floats ---- */

static Z3_ast real_constant(Smt *smt, unsigned width, double value) {
  return Z3_mk_fpa_to_fp_bv(smt->z3, number(smt, width, real_bits(value, width)), real_sort(smt, width));
}

/* Its operands are given with one pattern for every NaN. */
static Z3_ast opaque_real(Smt *smt, const Term *term, const Z3_ast *reals) {
  Z3_context z3 = smt->z3;
  const unsigned width = term_width(term);
  const unsigned count = prim_operands(term->prim.op);
  Z3_ast in[3] = {0};
  Z3_ast any_nan = Z3_mk_false(z3);
  for (unsigned i = 0; i < count; i++) {
    in[i] =
        Z3_mk_ite(z3, Z3_mk_fpa_is_nan(z3, reals[i]), number(smt, width, real_nan(width)), as_bits(smt, term->in[i]));
    any_nan = either(smt, any_nan, Z3_mk_fpa_is_nan(z3, reals[i]));
  }
  Z3_ast result = Z3_mk_fpa_to_fp_bv(z3, opaque_sorted(smt, term->prim, in, count), real_sort(smt, width));
  know(smt, any_nan, Z3_mk_fpa_is_nan(z3, result));
  Z3_ast one = real_constant(smt, width, 1);
  if (term->prim.op == P_FMUL)
    know(smt, Z3_mk_eq(z3, reals[0], one), Z3_mk_eq(z3, result, reals[1]));
  if (term->prim.op == P_FMUL || term->prim.op == P_FDIV)
    know(smt, Z3_mk_eq(z3, reals[1], one), Z3_mk_eq(z3, result, reals[0]));
  return result;
}

/* It is a function of the magnitudes, with the dividend's sign. */
static Z3_ast float_remainder(Smt *smt, const Term *term, Z3_ast x, Z3_ast y) {
  Z3_context z3 = smt->z3;
  const unsigned width = term_width(term);
  Z3_ast in[2];
  for (size_t i = 0; i < 2; i++)
    in[i] = Z3_mk_extract(z3, width - 2, 0, as_bits(smt, term->in[i]));
  Z3_ast size = opaque(smt, (Primitive){.op = P_FREM, .width = width - 1}, in, 2);
  Z3_ast invalid = either(smt, either(smt, Z3_mk_fpa_is_nan(z3, x), Z3_mk_fpa_is_nan(z3, y)),
                          either(smt, Z3_mk_fpa_is_infinite(z3, x), Z3_mk_fpa_is_zero(z3, y)));
  Z3_ast valid = Z3_mk_not(z3, invalid);
  know(smt, valid, Z3_mk_bvult(z3, size, in[1]));
  know(smt, both(smt, valid, Z3_mk_bvult(z3, in[0], in[1])), Z3_mk_eq(z3, size, in[0]));
  know(smt, both(smt, valid, Z3_mk_eq(z3, in[0], in[1])), Z3_mk_eq(z3, size, number(smt, width - 1, 0)));
  Z3_ast sign = Z3_mk_extract(z3, width - 1, width - 1, as_bits(smt, term->in[0]));
  Z3_ast bits = Z3_mk_ite(z3, invalid, number(smt, width, real_nan(width)), Z3_mk_concat(z3, sign, size));
  return Z3_mk_fpa_to_fp_bv(z3, bits, real_sort(smt, width));
}

static Z3_ast encode_real(Smt *smt, const Term *term) {
  static Z3_ast (*const MODES[])(Z3_context) = {Z3_mk_fpa_rne, Z3_mk_fpa_rna, Z3_mk_fpa_rtp, Z3_mk_fpa_rtn,
                                                Z3_mk_fpa_rtz};
  static Z3_ast (*const BINARY[])(Z3_context, Z3_ast, Z3_ast, Z3_ast) = {
      [P_FADD] = Z3_mk_fpa_add, [P_FSUB] = Z3_mk_fpa_sub, [P_FMUL] = Z3_mk_fpa_mul, [P_FDIV] = Z3_mk_fpa_div};
  Z3_context z3 = smt->z3;
  const Prim op = term->prim.op;
  Z3_ast nearest = Z3_mk_fpa_rne(z3);
  Z3_sort sort = real_sort(smt, term_width(term));
  if (op == P_SITOFP || op == P_UITOFP)
    return (op == P_SITOFP ? Z3_mk_fpa_to_fp_signed : Z3_mk_fpa_to_fp_unsigned)(z3, nearest, as_bits(smt, term->in[0]),
                                                                                sort);
  Z3_ast in[3] = {0};
  for (size_t i = 0; i < COUNT(in) && term->in[i]; i++)
    in[i] = as_real(smt, term->in[i]);
  if (op == P_FREM)
    return float_remainder(smt, term, in[0], in[1]);
  if (op == P_FROUND)
    return Z3_mk_fpa_round_to_integral(z3, MODES[term->prim.detail](z3), in[0]);
  if (op == P_FCONVERT)
    return Z3_mk_fpa_to_fp_float(z3, nearest, in[0], sort);
  if (smt->abstracts && op != P_FADD && op != P_FSUB)
    return opaque_real(smt, term, in);
  if (op == P_FMA)
    return Z3_mk_fpa_fma(z3, nearest, in[0], in[1], in[2]);
  return op == P_FSQRT ? Z3_mk_fpa_sqrt(z3, nearest, in[0]) : BINARY[op](z3, nearest, in[0], in[1]);
}

/* In bit-vectors: Z3's own conversion is slower, and says nothing out of range. */
static Z3_ast float_to_integer(Smt *smt, const Term *term) {
  Z3_context z3 = smt->z3;
  const unsigned from = term->prim.from;
  const unsigned width = term_width(term);
  const unsigned fraction = real_fraction_bits(from);
  const unsigned is_signed = term->prim.op == P_FTOSI;
  const unsigned wide = width + 64;
  const Bits bias = bits_mask(from - fraction - 2);
  Z3_ast bits = as_bits(smt, term->in[0]);
  Z3_ast exponent = Z3_mk_zero_ext(z3, wide - (from - 1 - fraction), Z3_mk_extract(z3, from - 2, fraction, bits));
  Z3_ast digits = Z3_mk_concat(z3, number(smt, wide - fraction, 1), Z3_mk_extract(z3, fraction - 1, 0, bits));
  Z3_ast size = Z3_mk_extract(z3, fraction + width - 1, fraction,
                              Z3_mk_bvshl(z3, digits, Z3_mk_bvsub(z3, exponent, number(smt, wide, bias))));
  const Bits limit = bias + width - is_signed < 2 * bias + 1 ? bias + width - is_signed : 2 * bias + 1;
  Z3_ast too_large = Z3_mk_bvuge(z3, exponent, number(smt, wide, limit));
  Z3_ast zero = number(smt, width, 0);
  Z3_ast above = Z3_mk_ite(z3, too_large, number(smt, width, bits_mask(width - is_signed)), size);
  Z3_ast below =
      is_signed ? Z3_mk_ite(z3, too_large, number(smt, width, bits_sign(width)), Z3_mk_bvneg(z3, size)) : zero;
  Z3_ast negative = Z3_mk_bvslt(z3, bits, number(smt, from, 0));
  return Z3_mk_ite(z3, Z3_mk_fpa_is_nan(z3, as_real(smt, term->in[0])), zero, Z3_mk_ite(z3, negative, below, above));
}

/* NULL if the term is not a test. */
static Z3_ast encode_truth(Smt *smt, const Term *term) {
  static const Binary TESTS[] = {[P_EQ] = Z3_mk_eq,      [P_ULT] = Z3_mk_bvult,  [P_SLT] = Z3_mk_bvslt,
                                 [P_FEQ] = Z3_mk_fpa_eq, [P_FLT] = Z3_mk_fpa_lt, [P_FSAME] = Z3_mk_eq};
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
  case P_FEQ:
  case P_FLT:
  case P_FSAME:
    return TESTS[op](z3, as_real(smt, a), as_real(smt, b));
  case P_FISNAN:
    return Z3_mk_fpa_is_nan(z3, as_real(smt, a));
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
    if (smt->reals[in[1]->id] || smt->reals[in[2]->id])
      smt->reals[id] = Z3_mk_ite(z3, as_truth(smt, in[0]), as_real(smt, in[1]), as_real(smt, in[2]));
  } else if (op >= P_FADD && op <= P_UITOFP) {
    smt->reals[id] = encode_real(smt, term);
  } else if (op == P_FTOSI || op == P_FTOUI) {
    smt->bits[id] = float_to_integer(smt, term);
  } else {
    smt->bits[id] = encode_bits(smt, term);
    if ((op == P_FNEG || op == P_FABS) && smt->reals[in[0]->id])
      smt->reals[id] = (op == P_FNEG ? Z3_mk_fpa_neg : Z3_mk_fpa_abs)(z3, smt->reals[in[0]->id]);
  }
}

Z3_ast smt_encode(Smt *smt, Term *goal) {
  const size_t count = goal->owner->count;
  smt->bits = NEW_ARRAY(smt->arena, Z3_ast, count);
  smt->reals = NEW_ARRAY(smt->arena, Z3_ast, count);
  smt->truths = NEW_ARRAY(smt->arena, Z3_ast, count);
  smt->terms = term_closure(smt->arena, &goal, 1);
  EACH (term, smt->terms)
    encode_term(smt, *term);
  return as_truth(smt, goal);
}

void smt_read_model(Z3_context z3, Z3_model model, TermList terms, const Z3_ast *encoded, Bits *variables) {
  EACH (at, terms) {
    const Term *term = *at;
    Z3_ast value = NULL;
    if (term->prim.op == P_VARIABLE && encoded[term->id] && Z3_model_eval(z3, model, encoded[term->id], true, &value) &&
        Z3_is_numeral_ast(z3, value))
      variables[term->prim.detail] =
          scalar_parse_integer(Z3_get_numeral_string(z3, value), NULL) & bits_mask(term_width(term));
  }
}
