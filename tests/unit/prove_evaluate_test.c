/* The evaluator, and the keys of claims. */
#include "../prover/fixture.h"

#include "prove/execute/evaluate.h"
#include "prove/execute/sample.h"

#include <math.h>

static void a_key_ignores_names_and_nothing_else(void **state) {
  Fixture *f = *state;
  const char *text = "@t = constant i8 1\ndefine i8 @helper() {\n %v = load i8, ptr @t\n ret i8 %v\n}\n"
                     "define i8 @src(i8 %x) {\n ret i8 %x\n}\n"
                     "define i8 @tgt(i8 %x) {\n %h = call i8 @helper()\n %r = mul i8 %x, %h\n ret i8 %r\n}\n";
  static const struct {
    const char *old, *by;
    bool matters;
  } EDITS[] = {{"@helper", "@other", false},
               {"%x", "%y", false},
               {"i8 1", "i8 2", true},
               {"mul i8", "mul nsw i8", true},
               {"@tgt(i8 %x", "@tgt(i8 range(i8 0, 5) %x", true}};
  const Claim claim = claim_of(f, text);
  for (size_t i = 0; i < COUNT(EDITS); i++) {
    const Claim edited = claim_of(f, replaced(&f->arena, text, EDITS[i].old, EDITS[i].by));
    assert_int_equal(!string_equal(prove_key(&f->arena, &claim).hex, prove_key(&f->arena, &edited).hex),
                     EDITS[i].matters);
  }
  const Claim options[] = {{.unroll = 9}, {.has_ulp = true}, {.has_ulp = true, .ulp = 1}, {.unprovable = "no"}, {0}};
  Strings keys = {0};
  for (size_t i = 0; i < COUNT(options); i++) {
    Claim other = options[i];
    other.module = claim.module, other.host = claim.host, other.device = claim.device;
    const char *key = arena_strdup(&f->arena, prove_key(&f->arena, &other).hex);
    assert_false(strings_contain(keys, key));
    PUSH(&f->arena, keys, key);
  }
  const Claim swapped = {.module = claim.module, .host = "tgt", .device = "src"};
  assert_string_not_equal(prove_key(&f->arena, &claim).hex, prove_key(&f->arena, &swapped).hex);
}

static void calls_are_evaluated(void **state) {
  Fixture *f = *state;
  const Claim claim = claim_of(f, "declare void @foible.throw.DomainError() noreturn\n"
                                  "define i8 @src(i8 %x) {\n switch i8 %x, label %d [i8 1, label %t\n i8 2, label %l]\n"
                                  "t:\n call void @foible.throw.DomainError()\n unreachable\nl:\n br label %l\n"
                                  "d:\n %r = udiv i8 100, %x\n ret i8 %r\n}\n");
  const Evaluation *calls = evaluate_calls(&f->job, claim.module, "src", (Uint128[]){7, 1, 0, 2}, 4);
  for (size_t i = 0; i < 4; i++)
    assert_int_equal(calls[i].kind, EVALUATION_RETURNS + i);
  assert_int_equal(calls[0].results[0], 14);
  assert_string_equal(calls[1].text, "DomainError");
  assert_string_equal(calls[2].text, "divides by zero");
}

static void exact_functions_are_those_of_libm(void **state) {
  enum { CALLS = 3000, RESULTS = 8 };
  Fixture *f = *state;
  const Claim claim = claim_of(
      f, "declare double @scalbn(double, i32)\ndeclare double @nextafter(double, double)\ndeclare double @fdim(double, "
         "double)\n"
         "declare double @logb(double)\ndeclare i32 @ilogb(double)\ndeclare double @frexp(double, ptr)\ndeclare double "
         "@modf(double, ptr)\n"
         "define [8 x double] @src(double %x, double %y, i32 %n) {\n%p = alloca double\n"
         "%v0 = call double @scalbn(double %x, i32 %n)\n%v1 = call double @nextafter(double %x, double %y)\n"
         "%v2 = call double @fdim(double %x, double %y)\n%v3 = call double @logb(double %x)\n"
         "%i = call i32 @ilogb(double %x)\n%v4 = sitofp i32 %i to double\n%v5 = call double @modf(double %x, ptr %p)\n"
         "%v6 = call double @frexp(double %x, ptr %p)\n%e = load i32, ptr %p\n%v7 = sitofp i32 %e to double\n"
         "%r0 = insertvalue [8 x double] poison, double %v0, 0\n%r1 = insertvalue [8 x double] %r0, double %v1, 1\n"
         "%r2 = insertvalue [8 x double] %r1, double %v2, 2\n%r3 = insertvalue [8 x double] %r2, double %v3, 3\n"
         "%r4 = insertvalue [8 x double] %r3, double %v4, 4\n%r5 = insertvalue [8 x double] %r4, double %v5, 5\n"
         "%r6 = insertvalue [8 x double] %r5, double %v6, 6\n%r7 = insertvalue [8 x double] %r6, double %v7, 7\n"
         "ret [8 x double] %r7\n}\n");
  Model model = {0};
  for (size_t i = 0; i < 3; i++)
    PUSH(&f->arena, model.params, (Leaf){.kind = i < 2 ? LEAF_FLOAT : LEAF_INTEGER, .width = i < 2 ? 64 : 32});
  Sampler sampler = sample_start(&f->arena, &model, draw(f));
  Bits *args = NEW_ARRAY(&f->arena, Bits, 3 * CALLS);
  for (size_t i = 0; i < CALLS; i++)
    memcpy(args + 3 * i, sample_next(&sampler)->args, 3 * sizeof *args);
  const Evaluation *calls = evaluate_calls(&f->job, claim.module, "src", args, CALLS);
  for (size_t i = 0; i < CALLS; i++, args += 3) {
    const double x = real_value(args[0], 64);
    const double y = real_value(args[1], 64);
    int exponent = 0;
    const double fraction = frexp(x, &exponent);
    const double expected[RESULTS] = {scalbn(x, (int)args[2]), nextafter(x, y), fdim(x, y), logb(x), ilogb(x),
                                      modf(x, &(double){0}),   fraction,        exponent};
    assert_int_equal(calls[i].kind, EVALUATION_RETURNS);
    for (size_t j = 0; j < RESULTS; j++)
      if (real_bits(real_value(calls[i].results[j], 64), 64) != real_bits(expected[j], 64))
        fail_msg("result %zu for %a, %a, %d", j, x, y, (int)args[2]);
  }
}

static void numbers_read_back(void **state) {
  Fixture *f = *state;
  static const struct {
    NumberFormat format;
    const char *decimal, *bits;
  } NUMBERS[] = {
      {{32, true, false, false}, "0.1", "0x3dcccccd"},
      {{64, true, false, false}, "-0.0", "0x8000000000000000"},
      {{16, true, false, false}, "65504.0", "0x7bff"},
      {{16, true, false, false}, "6e-08", "0x0001"},
      {{8, false, false, false}, "-128", "0x80"},
      {{1, false, false, false}, "true", "0x1"},
      {{128, false, true, false}, "340282366920938463463374607431768211455", "0xffffffffffffffffffffffffffffffff"}};
  Uint128 bits = 0;
  for (size_t i = 0; i < COUNT(NUMBERS); i++) {
    assert_true(evaluate_parse(NUMBERS[i].format, NUMBERS[i].decimal, &bits));
    assert_string_equal(evaluate_hexadecimal(&f->arena, NUMBERS[i].format, bits), NUMBERS[i].bits);
    assert_true(evaluate_parse(NUMBERS[i].format, NUMBERS[i].bits, &bits));
    assert_string_equal(evaluate_decimal(&f->arena, NUMBERS[i].format, bits), NUMBERS[i].decimal);
  }
  assert_false(evaluate_parse((NumberFormat){.width = 8}, "128", &bits));
  assert_false(evaluate_parse((NumberFormat){.width = 32, .is_float = true}, "1.5x", &bits));
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(a_key_ignores_names_and_nothing_else), PROVE_TEST(calls_are_evaluated),
                                     PROVE_TEST(exact_functions_are_those_of_libm), PROVE_TEST(numbers_read_back)};
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
