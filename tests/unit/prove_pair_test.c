/* The prover against the truth. Random functions of 16 bits of input are paired with rewritten and mutated copies, and
 * run on every input by an evaluator that is written here and shares nothing with the prover. Each method then gets the
 * pairs alone, with no sampling before it, and may fail to decide but never be wrong. */
#include "prove_fixture.h"

typedef enum {
  ADD,
  SUB,
  MUL,
  UDIV,
  SDIV,
  UREM,
  SREM,
  SHL,
  LSHR,
  ASHR,
  AND,
  OR,
  XOR,
  BELOW,
  LESS,
  SAME,
  HIGH,
  CONSTANT
} Kind;
enum { NSW = 1, NUW = 2, EXACT = 4, PARAMS = 2, MOST_NODES = 32 };

static const struct {
  const char *name;
  unsigned flags;
} OPERATIONS[] = {{"add", NSW | NUW}, {"sub", NSW | NUW}, {"mul", NSW | NUW}, {"udiv", EXACT},
                  {"sdiv", EXACT},    {"urem", 0},        {"srem", 0},        {"shl", NSW | NUW},
                  {"lshr", EXACT},    {"ashr", EXACT},    {"and", 0},         {"or", 0},
                  {"xor", 0},         {"ult", 0},         {"slt", 0},         {"eq", 0}};

/* BELOW, LESS and SAME compare `a` with `b`, and give `c` if that holds and else `a`. HIGH is a product's top half. */
typedef struct {
  Kind kind;
  unsigned flags, a, b, c, value;
} Node;

/* At 16 bits, both parameters are one argument. It throws if its result would be `throws_at`. */
typedef struct {
  unsigned width, count, throws_at;
  Node nodes[MOST_NODES];
} Function;

enum { POISON = -1, UNDEFINED = -2, THROWS = -3 };

static long sign_extended(long value, unsigned width) {
  return value >= 1L << (width - 1) ? value - (1L << width) : value;
}

static long checked(const Node *node, unsigned width, long as_unsigned, long as_signed) {
  const long result = as_unsigned & ((1L << width) - 1);
  return ((node->flags & NUW) && result != as_unsigned) ||
                 ((node->flags & NSW) && sign_extended(result, width) != as_signed)
             ? POISON
             : result;
}

static long divided(const Node *node, unsigned width, long a, long b) {
  const bool is_signed = node->kind == SDIV || node->kind == SREM;
  if (b <= 0 || (is_signed && sign_extended(b, width) == -1 && (a == POISON || a == 1L << (width - 1))))
    return UNDEFINED;
  if (a == POISON)
    return POISON;
  a = is_signed ? sign_extended(a, width) : a;
  b = is_signed ? sign_extended(b, width) : b;
  return (node->flags & EXACT) && a % b ? POISON : (node->kind >= UREM ? a % b : a / b) & ((1L << width) - 1);
}

static long value_of(const Node *node, unsigned width, const long *values) {
  const long a = values[node->a];
  const long b = values[node->b];
  const long x = sign_extended(a, width);
  const long y = sign_extended(b, width);
  if (node->kind == CONSTANT)
    return node->value;
  if (node->kind >= UDIV && node->kind <= SREM)
    return divided(node, width, a, b);
  if (a == POISON || b == POISON || (node->kind >= SHL && node->kind <= ASHR && b >= width))
    return POISON;
  switch (node->kind) {
  case ADD:
    return checked(node, width, a + b, x + y);
  case SUB:
    return checked(node, width, a - b, x - y);
  case MUL:
    return checked(node, width, a * b, x * y);
  case SHL:
    return checked(node, width, a * (1L << b), x * (1L << b));
  case LSHR:
  case ASHR:
    return (node->flags & EXACT) && a % (1L << b) ? POISON : ((node->kind == LSHR ? a : x) >> b) & ((1L << width) - 1);
  default: {
    const long others[] = {a & b,
                           a | b,
                           a ^ b,
                           a < b ? values[node->c] : a,
                           x < y ? values[node->c] : a,
                           a == b ? values[node->c] : a,
                           a * b >> width};
    return others[node->kind - AND];
  }
  }
}

static long run(const Function *function, long input) {
  long values[MOST_NODES] = {function->width == 8 ? input % 256 : input, function->width == 8 ? input / 256 : input};
  for (unsigned i = PARAMS; i < function->count; i++) {
    values[i] = value_of(&function->nodes[i], function->width, values);
    if (values[i] == UNDEFINED)
      return UNDEFINED;
  }
  const long result = values[function->count - 1];
  if (function->throws_at && result == POISON)
    return UNDEFINED;
  return function->throws_at && result == function->throws_at ? THROWS : result;
}

static bool is_consistent(const Function *host, const Function *device) {
  for (long input = 0; input < 1 << 16; input++) {
    const long expected = run(host, input);
    if (expected != POISON && expected != UNDEFINED && run(device, input) != expected)
      return false;
  }
  return true;
}

static void print_node(Text *text, unsigned w, unsigned i, const Node *n) {
  if (n->kind == CONSTANT)
    text_printf(text, "%%v%u = or i%u %ld, 0\n", i, w, sign_extended(n->value, w));
  else if (n->kind == HIGH)
    text_printf(text,
                "%%a%1$u = zext i%2$u %%v%3$u to i32\n%%b%1$u = zext i%2$u %%v%4$u to i32\n%%p%1$u = mul i32 %%a%1$u, "
                "%%b%1$u\n%%h%1$u = lshr i32 %%p%1$u, %2$u\n%%v%1$u = trunc i32 %%h%1$u to i%2$u\n",
                i, w, n->a, n->b);
  else if (n->kind >= BELOW)
    text_printf(
        text, "%%c%1$u = icmp %6$s i%2$u %%v%3$u, %%v%4$u\n%%v%1$u = select i1 %%c%1$u, i%2$u %%v%5$u, i%2$u %%v%3$u\n",
        i, w, n->a, n->b, n->c, OPERATIONS[n->kind].name);
  else
    text_printf(text, "%%v%u = %s%s%s%s i%u %%v%u, %%v%u\n", i, OPERATIONS[n->kind].name, n->flags & NUW ? " nuw" : "",
                n->flags & NSW ? " nsw" : "", n->flags & EXACT ? " exact" : "", w, n->a, n->b);
}

static void print(Text *text, const char *name, const Function *function) {
  const unsigned w = function->width;
  text_printf(text, "define i%u @%s(%s\n", w, name, w == 8 ? "i8 %v0, i8 %v1) {" : "i16 %v0) {\n%v1 = or i16 %v0, 0");
  for (unsigned i = PARAMS; i < function->count; i++)
    print_node(text, w, i, &function->nodes[i]);
  if (function->throws_at)
    text_printf(text,
                "%%t = icmp eq i%u %%v%u, %u\nbr i1 %%t, label %%bad, label %%good\nbad:\ncall void "
                "@fail()\nunreachable\ngood:\n",
                w, function->count - 1, function->throws_at);
  text_printf(text, "ret i%u %%v%u\n}\n", w, function->count - 1);
}

static unsigned add(Function *function, Node node) {
  function->nodes[function->count] = node;
  return function->count++;
}

static unsigned add_constant(Function *function, unsigned value) {
  return add(function, (Node){CONSTANT, .value = value & ((1U << function->width) - 1)});
}

static unsigned random_flags(Fixture *f, Kind kind) {
  return kind < BELOW && !draw_below(f, 3) ? draw_below(f, 8) & OPERATIONS[kind].flags : 0;
}

static Function random_function(Fixture *f, unsigned width) {
  Function function = {width, PARAMS, draw_below(f, 4) ? 0 : 1 + draw_below(f, 100), {{0}}};
  for (unsigned left = 2 + draw_below(f, 4); left > 0; left--) {
    const Kind kind = draw_below(f, CONSTANT);
    const unsigned last = function.count - 1;
    const unsigned other = draw_below(f, 2)
                               ? draw_below(f, function.count)
                               : add_constant(&function, draw_below(f, 3) ? draw_below(f, width) : (unsigned)draw(f));
    const bool swaps = !draw_below(f, 4);
    add(&function,
        (Node){kind, random_flags(f, kind), swaps ? other : last, swaps ? last : other, draw_below(f, last + 1), 0});
  }
  return function;
}

static unsigned add_plain(Function *to, Kind kind, unsigned a, unsigned b) {
  return add(to, (Node){kind, .a = a, .b = b});
}

/* The same value in other operations, where the node is defined. */
static unsigned respell(Function *to, Node n) {
  if (n.kind == ADD || n.kind == XOR) {
    const unsigned common = add_plain(to, AND, n.a, n.b);
    return add_plain(to, n.kind == ADD ? ADD : SUB, add_plain(to, OR, n.a, n.b), common);
  }
  if (n.kind == UREM || n.kind == SREM)
    return add_plain(to, SUB, n.a, add_plain(to, MUL, add_plain(to, n.kind - UREM + UDIV, n.a, n.b), n.b));
  if (n.kind == MUL)
    return add_plain(to, SUB, add_plain(to, MUL, add_plain(to, ADD, n.a, add_constant(to, 1)), n.b), n.b);
  if (n.kind == SHL)
    return add_plain(to, MUL, n.a, add_plain(to, SHL, add_constant(to, 1), n.b));
  n.flags = 0;
  return add(to, n);
}

static Function variant_of(Fixture *f, const Function *from) {
  Function to = {from->width, PARAMS, from->throws_at, {{0}}};
  unsigned moved[MOST_NODES] = {0, 1};
  for (unsigned i = PARAMS; i < from->count; i++) {
    Node node = from->nodes[i];
    node = (Node){node.kind, node.flags, moved[node.a], moved[node.b], moved[node.c], node.value};
    moved[i] = draw_below(f, 4) ? respell(&to, node) : add(&to, node);
  }
  Node *victim = &to.nodes[PARAMS + draw_below(f, to.count - PARAMS)];
  const unsigned mutation = draw_below(f, 8);
  if (mutation == 0 && victim->kind < BELOW)
    victim->flags = OPERATIONS[victim->kind].flags & (1 + draw_below(f, 7));
  else if (mutation == 1)
    *victim = (Node){victim->kind == CONSTANT ? CONSTANT : draw_below(f, CONSTANT),
                     0,
                     victim->a,
                     victim->b,
                     victim->c,
                     victim->value ^ 1};
  if (mutation == 2) { /* wrong for one value of the result */
    const unsigned needle = add_constant(&to, (unsigned)run(from, draw_below(f, 1 << 16)));
    add(&to, (Node){SAME, .a = needle - 1, .b = needle});
  }
  return to;
}

static void no_method_is_ever_wrong(void **state) {
  Fixture *f = *state;
  static const Method *const ALONE[] = {&METHOD_SAMPLING,     &METHOD_REWRITING,  &METHOD_SOLVER,        &METHOD_WORDS,
                                        &METHOD_INTEGER,      &METHOD_POLYNOMIAL, &METHOD_UNINTERPRETED, &METHOD_SWEEP,
                                        &METHOD_BRIEF_SOLVER, &METHOD_DIAGRAM,    &METHOD_MERGING};
  const size_t count = 40 * setting("PROVE_ROUNDS", 1);
  Claim *claims = NEW_ARRAY(&f->arena, Claim, count);
  bool *truths = NEW_ARRAY(&f->arena, bool, count);
  for (size_t i = 0; i < count; i++) {
    const Function host = random_function(f, i % 3 ? 8 : 16);
    const Function device = variant_of(f, &host);
    Text text = {.arena = &f->arena};
    text_puts(&text, "declare void @fail() noreturn\n");
    print(&text, "src", &host);
    print(&text, "tgt", &device);
    claims[i] = claim_of(f, text_string(&text));
    claims[i].label = text_string(&text);
    truths[i] = is_consistent(&host, &device);
  }
  for (size_t m = 0; m < COUNT(ALONE); m++) {
    const bool is_complete = ALONE[m] == &METHOD_SWEEP;
    const Verdict *verdicts = prove_claims_by(&f->job, &(ProveOptions){.timeout = is_complete ? 100 : 3}, claims, count,
                                              (const Method *[]){ALONE[m], NULL});
    size_t tally[VERDICT_PROVED + 1] = {0};
    for (size_t i = 0; i < count; i++) {
      const VerdictKind kind = verdicts[i].kind;
      tally[kind]++;
      if (kind == (truths[i] ? VERDICT_REFUTED : VERDICT_PROVED) ||
          (is_complete && kind != VERDICT_REFUTED && kind != VERDICT_PROVED))
        fail_msg("%s gave verdict %d (%s) for\n%s", ALONE[m]->name, kind, verdicts[i].reason, claims[i].label);
    }
    print_message("%-13s proved %zu and refuted %zu of %zu\n", ALONE[m]->name, tally[VERDICT_PROVED],
                  tally[VERDICT_REFUTED], count);
    assert_true(tally[ALONE[m] == &METHOD_SAMPLING ? VERDICT_REFUTED : VERDICT_PROVED] > 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {PROVE_TEST(no_method_is_ever_wrong)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
