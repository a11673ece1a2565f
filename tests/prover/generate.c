/* A function is a chain of steps, each of which takes the last value and some earlier ones. Most are defined on most
 * inputs, so that poison and undefined behaviour are met but do not swallow the result. */
#include "pairs.h"

#define PICK(g, ...) pick(g, (const char *const[]){__VA_ARGS__}, COUNT(((const char *const[]){__VA_ARGS__})))

typedef struct {
  Fixture *f;
  Text *text;
  unsigned *names; /* how many have been given out */
  const char *scalar, *type, *truth;
  unsigned width, lanes; /* `lanes` is 0 for a scalar */
  Strings values;        /* of that type */
} Generator;

static unsigned below(const Generator *g, size_t limit) { return draw_below(g->f, limit); }
static const char *pick(const Generator *g, const char *const *words, size_t count) { return words[below(g, count)]; }
static const char *sometimes(const Generator *g, const char *word) { return below(g, 5) ? "" : word; }
static const char *last(const Generator *g) { return g->values.items[g->values.count - 1]; }
static void keep(Generator *g, const char *value) { PUSH(&g->f->arena, g->values, value); }

static const char *emit(const Generator *g, const char *format, ...) PRINTF_LIKE(2, 3);
static const char *emit(const Generator *g, const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *name = arena_printf(&g->f->arena, "%%v%u", (*g->names)++);
  text_printf(g->text, "%s = %s\n", name, arena_vprintf(&g->f->arena, format, args));
  va_end(args);
  return name;
}

static const char *shaped(const Generator *g, const char *scalar) {
  return g->lanes ? arena_printf(&g->f->arena, "<%u x %s>", g->lanes, scalar) : scalar;
}

/* The same function, at another type and with no values yet. */
static Generator retyped(const Generator *from, unsigned width, unsigned lanes, bool is_float) {
  static const char *const FLOATS[] = {"half", "float", "double"};
  Generator g = {from->f, from->text, from->names, .width = width, .lanes = lanes};
  g.scalar = is_float ? FLOATS[width / 32] : arena_printf(&g.f->arena, "i%u", width);
  g.type = shaped(&g, g.scalar);
  g.truth = shaped(&g, "i1");
  return g;
}

static const char *spread(const Generator *g, const char *number) {
  return g->lanes ? arena_printf(&g->f->arena, "splat (%s %s)", g->scalar, number) : number;
}

static const char *number(const Generator *g, uint64_t value) {
  return spread(g, arena_printf(&g->f->arena, "%lld", (long long)signed_of(value, g->width)));
}

static const char *earlier(const Generator *g) { return g->values.items[below(g, g->values.count)]; }

static const char *operand(const Generator *g) {
  const uint64_t power = (uint64_t)1 << below(g, g->width);
  const uint64_t numbers[] = {below(g, 11), -(uint64_t)below(g, 4), power, power - 1, draw(g->f)};
  return below(g, 2) ? earlier(g) : number(g, numbers[below(g, COUNT(numbers))]);
}

static const char *condition(const Generator *g) {
  const char *predicate = PICK(g, "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge");
  const char *flag = below(g, 8) ? "" : "samesign ";
  return emit(g, "icmp %s%s %s %s, %s", flag, predicate, g->type, last(g), operand(g));
}

static const char *shift_count(const Generator *g) {
  return below(g, 2) ? number(g, below(g, g->width))
                     : emit(g, "and %s %s, %s", g->type, earlier(g), number(g, below(g, 4) ? 3 : 15));
}

static const char *wrap_flags(const Generator *g) { return sometimes(g, PICK(g, " nsw", " nuw", " nuw nsw")); }

static const char *arithmetic_step(const Generator *g) {
  const char *x = last(g), *y = operand(g), *type = g->type;
  switch (below(g, 7)) {
  case 0: {
    const char *name = PICK(g, "udiv", "sdiv", "urem", "srem");
    const char *divisor = below(g, 3) ? emit(g, "or %s %s, %s", type, y, number(g, 1 + below(g, 2))) : y;
    return emit(g, "%s%s %s %s, %s", name, name[1] == 'd' ? sometimes(g, " exact") : "", type, x, divisor);
  }
  case 1: {
    const char *name = PICK(g, "shl", "lshr", "ashr"), *count = number(g, below(g, g->width));
    return emit(g, "%s %s %s, %s", name, type, x, count);
  }
  case 2: {
    const char *test = condition(g);
    return emit(g, "select %s %s, %s %s, %s %s", g->truth, test, type, y, type, earlier(g));
  }
  case 3:
    return emit(g, "mul%s %s %s, %s", wrap_flags(g), type, x, y);
  default: {
    const char *name = PICK(g, "add", "sub", "mul");
    return emit(g, "%s%s %s %s, %s", name, wrap_flags(g), type, x, y);
  }
  }
}

static const char *overflow_step(const Generator *g, const char *x, const char *y) {
  const char *type = g->type, *name = PICK(g, "uadd", "sadd", "usub", "ssub", "umul", "smul");
  const char *both = emit(g, "call {%s, i1} @llvm.%s.with.overflow(%s %s, %s %s)", type, name, type, x, type, y);
  const char *result = emit(g, "extractvalue {%s, i1} %s, 0", type, both);
  const char *wraps = emit(g, "extractvalue {%s, i1} %s, 1", type, both);
  return emit(g, "select i1 %s, %s %s, %s %s", wraps, type, earlier(g), type, result);
}

static const char *bit_step(const Generator *g) {
  const char *x = last(g), *y = operand(g), *type = g->type, *name = NULL;
  switch (below(g, 14)) {
  case 0:
    name = PICK(g, "and", "or", "xor", "or disjoint");
    return emit(g, "%s %s %s, %s", name, type, x, y);
  case 1:
    name = PICK(g, "shl", "lshr", "ashr", "shl", "lshr", "ashr", "shl nsw", "shl nuw", "lshr exact", "ashr exact");
    return emit(g, "%s %s %s, %s", name, type, x, shift_count(g));
  case 2: {
    const Generator narrow = retyped(g, 1 + below(g, g->width - 1), g->lanes, false);
    const char *part = emit(g, "trunc%s %s %s to %s", wrap_flags(g), type, x, narrow.type);
    return emit(g, "%s %s %s to %s", PICK(g, "zext", "sext", "zext", "sext", "zext nneg"), narrow.type, part, type);
  }
  case 3:
    name = PICK(g, "umin", "umax", "smin", "smax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "ucmp", "scmp");
    return emit(g, "call %s @llvm.%s(%s %s, %s %s)", type, name, type, x, type, y);
  case 4:
    name = PICK(g, "abs", "ctlz", "cttz");
    return emit(g, "call %s @llvm.%s(%s %s, i1 %u)", type, name, type, x, !below(g, 3));
  case 5:
    return emit(g, "call %s @llvm.%s(%s %s)", type, PICK(g, "ctpop", "bitreverse", g->width % 16 ? "ctpop" : "bswap"),
                type, x);
  case 6:
    name = PICK(g, "fshl", "fshr");
    return emit(g, "call %s @llvm.%s(%s %s, %s %s, %s %s)", type, name, type, x, type, y, type, operand(g));
  case 7:
    name = PICK(g, "ushl.sat", "sshl.sat");
    return emit(g, "call %s @llvm.%s(%s %s, %s %s)", type, name, type, x, type, shift_count(g));
  case 8:
    return g->lanes ? x : overflow_step(g, x, y);
  default:
    return arithmetic_step(g);
  }
}

static void take_steps(Generator *g, const char *(*step)(const Generator *), unsigned least, unsigned most) {
  for (unsigned left = least + below(g, most - least + 1); left > 0; left--)
    keep(g, step(g));
}

/* Its values are not kept, as they do not outlive it. */
static const char *branch(const Generator *g) {
  const unsigned n = (*g->names)++;
  const char *results[2];
  text_printf(g->text, "br i1 %s, label %%arm%u_0, label %%arm%u_1\n", condition(g), n, n);
  const bool throws = !below(g, 3);
  for (unsigned arm = 0; arm < 2; arm++) {
    text_printf(g->text, "arm%u_%u:\n", n, arm);
    results[arm] = bit_step(g);
    text_printf(g->text, "%sbr label %%join%u\n", throws && arm ? "call void @fail()\n" : "", n);
  }
  text_printf(g->text, "join%u:\n", n);
  return emit(g, "phi %s [%s, %%arm%u_0], [%s, %%arm%u_1]", g->type, results[0], n, results[1], n);
}

static const char *loop(const Generator *outer);

/* With two values that may change places, and perhaps a branch or a loop within. */
static const char *loop_of(const Generator *outer, const char *(*step)(const Generator *), const char *count) {
  Generator g = *outer;
  g.values.capacity = g.values.count;
  const unsigned n = (*g.names)++;
  const char *type = g.type, *other = operand(&g);
  text_printf(g.text, "br label %%before%1$u\nbefore%1$u:\nbr label %%head%1$u\nhead%1$u:\n", n);
  const char *index = emit(&g, "phi %s [0, %%before%u], [%%next%u, %%latch%u]", type, n, n, n);
  const char *second = emit(&g, "phi %s [%s, %%before%u], [%%second%u, %%latch%u]", type, other, n, n, n);
  const char *first = emit(&g, "phi %s [%s, %%before%u], [%%first%u, %%latch%u]", type, last(&g), n, n, n);
  keep(&g, index);
  keep(&g, second);
  keep(&g, first);
  text_printf(g.text, "br i1 %s, label %%body%u, label %%exit%u\nbody%u:\n",
              emit(&g, "icmp ule %s %s, %s", type, index, count), n, n, n);
  take_steps(&g, step, 1, 2);
  if (!below(&g, 3))
    keep(&g, n < 8 && below(&g, 2) ? loop(&g) : branch(&g));
  text_printf(g.text, "br label %%latch%1$u\nlatch%1$u:\n%%next%1$u = add %2$s %3$s, 1\n", n, type, index);
  text_printf(g.text, "%%first%1$u = xor %2$s %3$s, %4$s\n%%second%1$u = or %2$s %5$s, 0\n", n, type, last(&g), second,
              below(&g, 2) ? first : second);
  text_printf(g.text, "br label %%head%1$u\nexit%1$u:\n", n);
  return first;
}

static const char *few_bits(const Generator *g, unsigned mask) {
  return emit(g, "and %s %s, %u", g->type, g->values.items[below(g, 2)], mask);
}

/* Of at most four passes. */
static const char *loop(const Generator *outer) { return loop_of(outer, bit_step, few_bits(outer, 3)); }

static const char *float_step(const Generator *g) {
  const char *x = last(g), *type = g->type, *name = NULL;
  const char *y = below(g, 3) ? earlier(g) : PICK(g, "0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "3.0", "1024.0");
  const char *flags = below(g, 8) ? "" : PICK(g, " nnan", " ninf");
  switch (below(g, 10)) {
  case 0:
    return emit(g, "call%s %s @llvm.%s(%s %s)", flags, type,
                PICK(g, "fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"), type, x);
  case 1:
    return emit(g, "call %s @llvm.%s(%s %s, %s %s)", type, PICK(g, "minimum", "maximum", "copysign"), type, x, type, y);
  case 2:
    name = PICK(g, "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno");
    name = below(g, 4) ? emit(g, "fcmp%s %s %s %s, %s", flags, name, type, x, y)
                       : emit(g, "call i1 @llvm.is.fpclass(%s %s, i32 %u)", type, x, below(g, 256) * 4);
    return emit(g, "select i1 %s, %s %s, %s %s", name, type, x, type, earlier(g));
  case 3: {
    const char *integer = PICK(g, "i8", "i32", "i64"), *to = PICK(g, "fptosi", "fptoui");
    name = below(g, 2) ? emit(g, "%s %s %s to %s", to, type, x, integer)
                       : emit(g, "call %s @llvm.%s.sat(%s %s)", integer, to, type, x);
    return emit(g, "%s %s %s to %s", PICK(g, "sitofp", "uitofp"), integer, name, type);
  }
  case 4:
    return emit(g, "fneg%s %s %s", flags, type, x);
  case 5:
    if (g->width == 16)
      return emit(g, "fptrunc float %s to half", emit(g, "fmul float %s, 3.0", emit(g, "fpext half %s to float", x)));
    return emit(g, "call %s @llvm.fma(%s %s, %s %s, %s %s)", type, type, x, type, y, type, earlier(g));
  default:
    return emit(g, "%s%s %s %s, %s", PICK(g, "fadd", "fsub", "fmul", "fdiv", "fadd", "fsub"), flags, type, x, y);
  }
}

/* Five bits become a sign and one of sixteen halves, among them zero, subnormals, fractions, infinity and NaN. */
static const char *float_from(const Generator *g, const char *param) {
  const char *wide = emit(g, "zext i5 %s to i16", param), *index = emit(g, "and i16 %s, 15", wide);
  const char *size = emit(g, "mul i16 %s, %u", index, below(g, 2) ? 0x0840 : 0x0380 + 2 * below(g, 0x200));
  size = emit(g, "select i1 %s, i16 %s, i16 31744", emit(g, "icmp ne i16 %s, 14", index), size);
  size = emit(g, "select i1 %s, i16 %s, i16 %u", emit(g, "icmp ne i16 %s, 1", index), size, 1 + below(g, 0x3ff));
  const char *sign = emit(g, "and i16 %s, -32768", emit(g, "shl i16 %s, 11", wide));
  const char *half = emit(g, "bitcast i16 %s to half", emit(g, "or i16 %s, %s", size, sign));
  return g->width > 16 ? emit(g, "fpext half %s to %s", half, g->type) : half;
}

static const char *slot(const Generator *g, const char *array, unsigned mask) {
  const char *index = below(g, 3) ? emit(g, "and i8 %s, %u", earlier(g), mask) : number(g, below(g, mask + 1));
  return emit(g, "getelementptr%s i8, ptr %s, i8 %s", below(g, 2) ? " inbounds" : "", array, index);
}

static const char *memory_step(const Generator *g) {
  const char *x = last(g);
  switch (below(g, 7)) {
  case 0:
    text_printf(g->text, "store i8 %s, ptr %s\n", x, slot(g, "%own", below(g, 6) ? 3 : 7));
    return earlier(g);
  case 1:
    text_printf(g->text, "store i8 %s, ptr %s\n", x, slot(g, "%a", 1));
    return emit(g, "load i8, ptr %%a");
  case 2:
    text_printf(g->text, "store i16 %s, ptr %s, align 1\n", emit(g, "sext i8 %s to i16", x), slot(g, "%own", 2));
    return emit(g, "load i8, ptr %s", slot(g, "%own", 3));
  case 3: {
    const char *pair = emit(g, "load i16, ptr %s, align %u", slot(g, "%own", 1 + below(g, 2)), 1 + below(g, 2));
    return emit(g, "trunc i16 %s to i8", emit(g, "lshr i16 %s, %u", pair, below(g, 9)));
  }
  case 4:
    return emit(g, "add i8 %s, %s", x, emit(g, "load i8, ptr %s", slot(g, "%own", 3)));
  default:
    return bit_step(g);
  }
}

static const char *vector_step(const Generator *g) {
  const char *x = last(g), *y = operand(g), *type = g->type;
  switch (below(g, 8)) {
  case 0: {
    const unsigned picks[] = {below(g, 8), below(g, 8), below(g, 8)};
    return emit(g, "shufflevector %s %s, %s %s, <4 x i32> <i32 %u, i32 %u, i32 %u, i32 %s>", type, x, type, y, picks[0],
                picks[1], picks[2], PICK(g, "0", "3", "5", "poison"));
  }
  case 1: {
    const char *index = emit(g, "and i5 %%b, %u", below(g, 4) ? 3 : 5);
    const char *element = emit(g, "extractelement %s %s, i5 %s", type, x, index);
    return emit(g, "insertelement %s %s, i8 %s, i5 %s", type, y, element, PICK(g, "0", "2", index));
  }
  case 2: {
    const char *name = PICK(g, "add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax");
    return emit(g, "insertelement %s %s, i8 %s, i32 1", type, x,
                emit(g, "call i8 @llvm.vector.reduce.%s(%s %s)", name, type, x));
  }
  case 3: {
    const char *pairs = emit(g, "add <2 x i16> %s, <i16 255, i16 3>", emit(g, "bitcast %s %s to <2 x i16>", type, x));
    return emit(g, "bitcast <2 x i16> %s to %s", pairs, type);
  }
  default:
    return bit_step(g);
  }
}

/* Small, or with bits all over the width. */
static const char *integer_from(const Generator *g, const char *param) {
  const char *wide = emit(g, "%s i5 %s to %s", PICK(g, "zext", "sext"), param, g->scalar);
  if (!g->lanes)
    return below(g, 3)
               ? wide
               : emit(g, "call %s @llvm.fshr(%s %s, %s %s, %s 2)", g->type, g->type, wide, g->type, wide, g->type);
  const char *first = emit(g, "insertelement <4 x i8> poison, i8 %s, i32 0", wide);
  const char *all = emit(g, "shufflevector <4 x i8> %s, <4 x i8> poison, <4 x i32> zeroinitializer", first);
  return emit(g, "mul <4 x i8> %s, <i8 1, i8 -1, i8 8, i8 %u>", all, below(g, 100));
}

const char *generate_function(Fixture *f, Theme theme, bool is_long) {
  Text *text = arena_copy(&f->arena, &(Text){.arena = &f->arena}, sizeof(Text));
  const Generator blank = {f, text, .names = NEW(&f->arena, unsigned)};
  unsigned width = (unsigned[]){6, 8, 8, 16, 32, 64}[draw_below(f, 6)];
  if (theme == THEME_FLOATS)
    width = (unsigned[]){16, 16, 32, 64}[draw_below(f, 4)];
  if (theme == THEME_MEMORY || theme == THEME_VECTORS || (is_long && width < 8))
    width = 8;
  Generator g = retyped(&blank, width, theme == THEME_VECTORS ? LANES : 0, theme == THEME_FLOATS);
  text_printf(text, "define %s @src(%s) {\n", g.type,
              theme == THEME_MEMORY ? "ptr dereferenceable(2) %a, i2 %b" : "i5 %a, i5 %b");
  if (theme == THEME_MEMORY) {
    text_printf(text, "%%own = alloca i32, align 4\nstore i32 %u, ptr %%own\n", draw_below(f, INT32_MAX));
    keep(&g, emit(&g, "zext i2 %%b to i8"));
    keep(&g, emit(&g, "load i8, ptr %%a"));
  } else {
    keep(&g, (theme == THEME_FLOATS ? float_from : integer_from)(&g, "%b"));
    keep(&g, (theme == THEME_FLOATS ? float_from : integer_from)(&g, "%a"));
  }
  static const char *(*const STEPS[THEME_COUNT])(const Generator *) = {
      [THEME_BITS] = bit_step,     [THEME_ARITHMETIC] = arithmetic_step, [THEME_LOOP] = loop,
      [THEME_FLOATS] = float_step, [THEME_MEMORY] = memory_step,         [THEME_VECTORS] = vector_step};
  if (is_long)
    keep(&g, loop_of(&g, STEPS[theme],
                     emit(&g, "mul %s %s, 13", g.type, emit(&g, "xor %s %s, 3", g.type, few_bits(&g, 3)))));
  else
    take_steps(&g, STEPS[theme], theme == THEME_LOOP ? 1 : 2, theme == THEME_LOOP ? 1 : 5);
  if (theme != THEME_FLOATS && theme != THEME_VECTORS && !draw_below(f, 3))
    keep(&g, branch(&g));
  text_printf(text, "ret %s %s\n}\n", g.type, last(&g));
  return text_string(text);
}
