/* The pairs of tests/cases/rules, and those of tests/cases/methods. */
#include "../prover/forest.h"
#include "sanitized.h"

#include "base/file.h"
#include "prove/compiled/filter.h"
#include "prove/compiled/jit.h"
#include "prove/schedule.h"

/* Time-outs. What cannot be proved is sampled for an eighth of its time, so it gets little, unless that is too little.
 */
#define BRIEF 0.2
#define LONG 20.0

static const char *const MACROS[][2] = {
    {"SEVEN", "%r = select i1 %c, i8 7, i8 %s | ret i8 %r"},
    {"THROW", "call void @fail() | unreachable"},
    {"TBAA", "!0 = !{!\"root\"} | !1 = !{!\"omnipotent char\", !0, i64 0} | !2 = !{!\"int\", !1, i64 0} | "
             "!3 = !{!\"float\", !1, i64 0} | !4 = !{!\"pair\", !2, i64 0, !2, i64 4} | !10 = !{!1, !1, i64 0} | "
             "!11 = !{!2, !2, i64 0} | !12 = !{!3, !3, i64 0} | !13 = !{!4, !2, i64 0}"},
    {"SCOPES", "!0 = distinct !{!0} | !1 = distinct !{!1, !0} | !2 = distinct !{!2, !0} | !3 = distinct !{!3, !0} | "
               "!11 = !{!1} | !12 = !{!2} | !21 = !{!2, !1} | !31 = !{!3, !1}"},
    /* A loop on the i64 %x that has no bound. */
    {"LOOP", "br label %l | l: | %i = phi i64 [%x, %0], [%j, %l] | %j = mul i64 %i, 3 | %c = icmp ult i64 %j, %x | "
             "br i1 %c, label %l, label %e | e:"},
    /* %n, from the i12 %x, by a loop that is too long to be compiled unrolled. */
    {"SPIN",
     "br label %spin | spin: | %n = phi i12 [0, %0], [%next, %spin] | %next = add i12 %n, 1 | "
     "%low = and i12 %x, 127 | %again = icmp ult i12 %n, %low | br i1 %again, label %spin, label %spun | spun:"},
    /* The two ends of a loop whose %i counts up to the i64 %n. No run gets as far as the pass in which %far holds. */
    {"FOR",
     "br label %h | h: | %i = phi i64 [0, %0], [%j, %t] | %go = icmp ult i64 %i, %n | br i1 %go, label %b, label %e | "
     "b: | %far = icmp eq i64 %i, 1099511627777 | %at = getelementptr i8, ptr %p, i64 %i"},
    {"NEXT", "br label %t | t: | %j = add i64 %i, 1 | br label %h | e:"},
    {"WHEN_FAR", "br i1 %far, label %then, label %fi | then:"},
    {"FI", "br label %fi | fi:"},
    {" | ", "\n"}};

typedef struct {
  Claim claim;
  const Method *method; /* or NULL for all */
  const char *verdict, *part;
} Rule;

static void define(Text *module, const char *name, const char *type, const char *body) {
  const char *own = strstr(body, " { ");
  type = own ? arena_copy(module->arena, body, (size_t)(own - body)) : type;
  const char *params = strstr(type, " (");
  text_printf(module, "define %.*s @%s%s {\n%s\n}\n", (int)(params - type), type, name, params + 1,
              own ? own + 3 : body);
}

static const char *expanded(Arena *arena, const char *text) {
  for (size_t i = 0; i < COUNT(MACROS); i++)
    text = replaced(arena, text, MACROS[i][0], MACROS[i][1]);
  Text all = {.arena = arena};
  for (const char *line = text; *line; line += strcspn(line, "\n") + 1) {
    char *rest = NULL;
    const unsigned long count = strtoul(line, &rest, 10);
    const bool repeats = string_starts(rest, " times ");
    const char *start = repeats ? rest + strlen(" times ") : line;
    for (size_t i = 0; i < (repeats ? count : 1); i++)
      text_add(&all, start, strcspn(start, "\n") + 1);
  }
  return text_string(&all);
}

static const Method *method_named(const char *name) {
  const Method *const *method = PROVE_METHODS;
  while (*method && !string_equal((*method)->name, name))
    method++;
  assert_non_null(*method);
  return *method;
}

static void read_option(Rule *rule, const char *line) {
  const unsigned value = (unsigned)strtoul(strrchr(line, ' '), NULL, 10);
  if (string_starts(line, "with ulp ")) {
    rule->claim.has_ulp = true;
    rule->claim.ulp = value;
  } else if (string_equal(line, "with flushing")) {
    rule->claim.flushes = true;
  } else {
    rule->claim.unroll = value;
  }
}

static Rule read_rule(Fixture *f, Strings lines, bool swapped) {
  Rule rule = {0};
  Text module = {.arena = &f->arena};
  for (size_t i = 4; i < lines.count; i++)
    if (string_starts(lines.items[i], "by "))
      rule.method = method_named(lines.items[i] + strlen("by "));
    else if (string_starts(lines.items[i], "with "))
      read_option(&rule, lines.items[i]);
    else
      text_printf(&module, "%s\n", lines.items[i]);
  text_puts(&module, "declare void @fail() noreturn\n");
  define(&module, "src", lines.items[1], lines.items[2 + swapped]);
  define(&module, "tgt", lines.items[1], lines.items[3 - swapped]);
  const Claim options = rule.claim;
  rule.claim = claim_of(f, expanded(&f->arena, text_string(&module)));
  rule.claim.label = text_string(&module);
  rule.claim.has_ulp = options.has_ulp;
  rule.claim.ulp = options.ulp;
  rule.claim.unroll = options.unroll;
  rule.claim.flushes = options.flushes;
  return rule;
}

static bool is_decided(const Rule *rule) {
  return string_equal(rule->verdict, "proved") || string_equal(rule->verdict, "refuted");
}

/* Sampling refutes most pairs, and a sweep proves the small ones, before any is unrolled. So the solver gets each too.
 */
static const char *check_by_solver(Fixture *f, const Rule *rule, const Verdict *verdict) {
  const bool must_prove = verdict->kind == VERDICT_PROVED && string_equal(verdict->method, "exhaustive");
  if (verdict->kind == VERDICT_PROVED && !must_prove)
    return NULL;
  const ProveOptions options = {.timeout = must_prove ? LONG : BRIEF};
  const VerdictKind kind = cross_check_alone(&f->job, options, &rule->claim, 1, &METHOD_SOLVER)->kind;
  return (kind == VERDICT_PROVED) == must_prove ? NULL : "the solver alone gives another verdict";
}

/* Only a long loop is compiled with its branches, so each small pair is passed off as one. */
CALLS_JIT static const char *check_branching(Trial *trial, const Verdict *verdict) {
  const size_t bits = filter_input_bits(&trial->model);
  const bool is_refuted = verdict->kind == VERDICT_REFUTED;
  const bool is_proved_loop = verdict->kind == VERDICT_PROVED && trial->model.flows[SIDE_DEVICE]->has_loops;
  if (bits > 16 || !branching_suits(&trial->model) || !(is_refuted || is_proved_loop))
    return NULL;
  Question question = *question_of(trial);
  question.passes = SIZE_MAX;
  const Filter filter = filter_compile(trial->arena, &question, question.fails, true);
  if (!filter.run)
    return "its branches were not compiled";
  const uint64_t end = 1ULL << bits;
  const bool stops = filter.run(NULL, 0, end, 0, &(uint32_t){0}) < end;
  return stops == is_refuted ? NULL : "its compiled branches give another verdict";
}

static const char *check_model(Fixture *f, const Rule *rule, const Verdict *verdict) {
  Trial trial = {&f->arena, .claim = &rule->claim};
  if (model_build(&f->arena, &rule->claim, &trial.model))
    return NULL;
  for (Side side = 0; side < SIDE_COUNT; side++)
    trial.machines[side] = trial.model.flows[side] ? interpret_machine(&f->arena, &trial.model, side) : NULL;
  if (!forest_is_well_typed(&f->arena, question_of(&trial)->fails))
    return "its question has operands of the wrong width";
  const bool is_swept = verdict->kind == VERDICT_PROVED && string_equal(verdict->method, "exhaustive");
  if (is_swept && verdict->inputs != 1ULL << filter_input_bits(&trial.model))
    return "its inputs are miscounted";
  return check_branching(&trial, verdict);
}

/* Gives what is wrong, or NULL. */
static const char *check_rule(Fixture *f, const Rule *rule, double timeout) {
  static const char *const WORDS[] = {[VERDICT_UNVERIFIABLE] = "unverifiable",
                                      [VERDICT_VACUOUS] = "vacuous",
                                      [VERDICT_REFUTED] = "refuted",
                                      [VERDICT_TESTED] = "tested",
                                      [VERDICT_PROVED] = "proved"};
  const ProveOptions options = {.timeout = timeout};
  const Verdict *verdict = rule->method ? cross_check_alone(&f->job, options, &rule->claim, 1, rule->method)
                                        : prove_claims(&f->job, &options, &rule->claim, 1);
  const char *text = verdict->counterexample ? verdict->counterexample->detail : verdict->reason;
  text = text ? text : "";
  const bool is_right = string_equal(rule->verdict, "not proved") ? verdict->kind != VERDICT_PROVED
                                                                  : string_equal(rule->verdict, WORDS[verdict->kind]);
  if (verdict->unfinished && timeout < LONG && (!is_right || *rule->part))
    return check_rule(f, rule, LONG);
  /* A prover that crashes proves nothing either. */
  if (!is_right || !strstr(text, rule->part) || strstr(text, "SIG"))
    return arena_printf(&f->arena, "it is %s: %s", WORDS[verdict->kind], text);
  const char *problem = check_model(f, rule, verdict);
  return problem || rule->method ? problem : check_by_solver(f, rule, verdict);
}

/* Gives how many of its pairs fail. */
static size_t check_paragraph(Fixture *f, Strings lines) {
  const char *head = lines.items[0];
  const bool is_both = string_starts(head, "undefined where");
  const size_t length = strcspn(head, ":");
  size_t failures = 0;
  for (size_t swapped = 0; swapped <= is_both; swapped++) {
    Rule rule = read_rule(f, lines, swapped);
    rule.verdict = is_both ? (const char *[]){"proved", "refuted"}[swapped] : arena_copy(&f->arena, head, length);
    rule.part = !is_both && head[length] ? head + length + 2 : "";
    const char *problem = check_rule(f, &rule, is_decided(&rule) ? LONG : BRIEF);
    if (problem)
      print_error("expected %s: %s\nbut %s\n%s\n", rule.verdict, rule.part, problem, rule.claim.label);
    failures += problem != NULL;
    LLVMDisposeModule(rule.claim.module);
  }
  return failures;
}

static void check_file(Fixture *f, const char *name) {
  /* The prover's processes are copies of this one, and start sooner if it stays small. */
  Arena arena = arena_make(&f->heap);
  Bytes file;
  assert_int_equal(file_read(&arena, arena_printf(&arena, "tests/cases/rules/%s.txt", name), SIZE_MAX / 2, &file), 0);
  Strings lines = {0};
  size_t paragraphs = 0, failures = 0;
  for (const char *at = file.data; at <= file.data + file.size; at += strcspn(at, "\n") + 1) {
    if (*at && *at != '\n' && *at != ';') {
      PUSH(&arena, lines, arena_copy(&arena, at, strcspn(at, "\n")));
    } else if (lines.count) {
      /* Neighbours run much the same code, and the sanitizers make each five times as slow. */
      failures += !SANITIZED || paragraphs % (THOROUGH ? 3 : 7) == 0 ? check_paragraph(f, lines) : 0;
      assert_true(!failures || !getenv("CMOCKA_TEST_ABORT"));
      paragraphs++;
      lines.count = 0;
      arena_free(&f->arena);
    }
  }
  arena_free(&arena);
  assert_true(paragraphs > 10);
  assert_int_equal(failures, 0);
}

static void rules_of_instructions(void **state) { check_file(*state, "instructions"); }
static void rules_of_memory(void **state) { check_file(*state, "memory"); }
static void rules_of_calls(void **state) { check_file(*state, "calls"); }
static void rules_of_promises(void **state) { check_file(*state, "promises"); }
static void rules_of_threads(void **state) { check_file(*state, "threads"); }
static void rules_of_throws(void **state) { check_file(*state, "throws"); }
static void rules_of_loops(void **state) { check_file(*state, "loops"); }
static void rules_of_globals(void **state) { check_file(*state, "globals"); }
static void rules_of_unknown_calls(void **state) { check_file(*state, "unknown"); }
static void rules_of_wide_integers(void **state) { check_file(*state, "wide"); }
static void rules_of_rare_floats(void **state) { check_file(*state, "rare"); }
static void rules_of_reciprocals(void **state) { check_file(*state, "reciprocals"); }
static void rules_of_claims(void **state) { check_file(*state, "claims"); }
static void a_method_decides_its_pairs(void **state) { check_file(*state, "methods"); }

/* tests/cases/methods has, for some methods, a claim that no other decides. */
static void a_method_proves_its_own_claim(void **state) {
  static const Method *const METHODS[] = {&METHOD_IDENTICAL, &METHOD_SOLVER, &METHOD_EXHAUSTIVE};
  Fixture *f = *state;
  for (size_t i = 0; i < COUNT(METHODS); i++) {
    Bytes file;
    assert_int_equal(file_read(&f->arena, arena_printf(&f->arena, "tests/cases/methods/%s.ll", METHODS[i]->name),
                               SIZE_MAX / 2, &file),
                     0);
    const Claim claim = claim_of(f, file.data);
    assert_int_equal(cross_check_alone(&f->job, (ProveOptions){.timeout = 60}, &claim, 1, METHODS[i])->kind,
                     VERDICT_PROVED);
  }
}

/* Each edit is to the device alone, and makes the claim false. */
static void a_method_sees_each_difference(void **state) {
  static const char *const EDITS[][2] = {
      {"add i64 %n, -3", "mul i64 %n, -3"}, {"%n, 77", "%n, 78"},
      {"ult i64 %next", "ult i64 %n"},      {"label %end, label %loop", "label %loop, label %end"},
      {"ret i64 %next", "ret i64 %n"},      {"call void @device_error()", ""},
      {"add i64", "add nsw i64"},           {"icmp ult", "icmp slt"}};
  Fixture *f = *state;
  Bytes file;
  assert_int_equal(file_read(&f->arena, "tests/cases/methods/identical.ll", SIZE_MAX / 2, &file), 0);
  const char *device = strstr(file.data, "define i64 @tgt");
  const Claim rounded = claim_of(
      f,
      replaced(&f->arena,
               "define half @src(half %x) { | br label %l | l: | %n = phi half [%x, %0], [%m, %l] | %m = call half "
               "@llvm.floor(half %n) | %c = fcmp ogt half %m, %n | br i1 %c, label %l, label %e | e: | ret half %m | } "
               "| define half @tgt(half %x) { | br label %l | l: | %n = phi half [%x, %0], [%m, %l] | %m = call half "
               "@llvm.trunc(half %n) | %c = fcmp ogt half %m, %n | br i1 %c, label %l, label %e | e: | ret half %m | }",
               " | ", "\n"));
  assert_int_not_equal(cross_check_alone(&f->job, (ProveOptions){0}, &rounded, 1, &METHOD_IDENTICAL)->kind,
                       VERDICT_PROVED);
  for (size_t i = 0; i < COUNT(EDITS); i++) {
    const char *at = strstr(device, EDITS[i][0]);
    const Claim claim = claim_of(f, arena_printf(&f->arena, "%.*s%s%s", (int)(at - file.data), file.data, EDITS[i][1],
                                                 at + strlen(EDITS[i][0])));
    if (cross_check_alone(&f->job, (ProveOptions){0}, &claim, 1, &METHOD_IDENTICAL)->kind == VERDICT_PROVED)
      fail_msg("proved with `%s` for `%s`", EDITS[i][1], EDITS[i][0]);
  }
}

static void a_method_proves_nothing_that_is_unprovable(void **state) {
  Fixture *f = *state;
  Claim claim = claim_of(f, "define half @src(half %x) {\n %r = call half @llvm.rint(half %x)\n ret half %r\n}\n"
                            "define half @tgt(half %x) {\n %r = call half @llvm.rint(half %x)\n ret half %r\n}\n");
  claim.unprovable = "it is not to be";
  const Verdict *verdict = cross_check_claims(&f->job, (ProveOptions){0}, &claim, 1, PROVE_METHODS);
  assert_int_equal(verdict->kind, VERDICT_TESTED);
  assert_string_equal(verdict->reason, claim.unprovable);
}

static void an_ulp_claim_reports_its_worst_input(void **state) {
  Fixture *f = *state;
  Claim claims[2];
  for (size_t i = 0; i < 2; i++) {
    claims[i] = claim_of(f, "define half @src(half %x) {\n ret half %x\n}\n"
                            "define half @tgt(half %x) {\n %c = fcmp oeq half %x, 0xH1234\n %r = select i1 %c, half "
                            "0xH1237, half %x\n ret half %r\n}\n");
    claims[i].has_ulp = true;
    claims[i].ulp = 3 - i;
  }
  const Verdict *verdicts = prove_claims(&f->job, &(ProveOptions){0}, claims, 2);
  for (size_t i = 0; i < 2; i++) {
    assert_int_equal(verdicts[i].kind, i ? VERDICT_REFUTED : VERDICT_PROVED);
    assert_int_equal(verdicts[i].worst_ulp, 3);
    assert_string_equal(verdicts[i].worst->bits.args[0], "0x1234");
  }
  /* Compiled code sweeps a float, and must stop at an input that is only the worst so far. */
  Claim wide = claim_of(f, "define float @src(float %x) {\n ret float %x\n}\n"
                           "define float @tgt(float %x) {\n %b = bitcast float %x to i32\n %m = mul i32 %b, 77\n"
                           " %c = icmp eq i32 %m, 1234567\n %f = xor i32 %b, 2\n %g = bitcast i32 %f to float\n"
                           " %r = select i1 %c, float %g, float %x\n ret float %r\n}\n");
  wide.has_ulp = true;
  wide.ulp = 3;
  const Verdict *swept = cross_check_alone(&f->job, (ProveOptions){.timeout = LONG}, &wide, 1, &METHOD_EXHAUSTIVE);
  assert_int_equal(swept->kind, VERDICT_PROVED);
  assert_int_equal(swept->worst_ulp, 2);
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(rules_of_instructions),
                                     PROVE_TEST(rules_of_memory),
                                     PROVE_TEST(rules_of_calls),
                                     PROVE_TEST(rules_of_promises),
                                     PROVE_TEST(rules_of_threads),
                                     PROVE_TEST(rules_of_throws),
                                     PROVE_TEST(rules_of_loops),
                                     PROVE_TEST(rules_of_globals),
                                     PROVE_TEST(rules_of_unknown_calls),
                                     PROVE_TEST(rules_of_wide_integers),
                                     PROVE_TEST(rules_of_rare_floats),
                                     PROVE_TEST(rules_of_reciprocals),
                                     PROVE_TEST(rules_of_claims),
                                     PROVE_TEST(a_method_decides_its_pairs),
                                     PROVE_TEST(a_method_proves_its_own_claim),
                                     PROVE_TEST(a_method_sees_each_difference),
                                     PROVE_TEST(a_method_proves_nothing_that_is_unprovable),
                                     PROVE_TEST(an_ulp_claim_reports_its_worst_input)};
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
