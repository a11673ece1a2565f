/* The prover against the truth, on the random functions of tests/prover. */
#include "../prover/pairs.h"
#include "sanitized.h"

enum { ADDRESS = 0x10000, PAIRS_PER_THEME = 20, FUNCTIONS = 1500, INPUTS_PER_FUNCTION = 24 };

static bool shows(const Machine *machine, const Input *input, const Run *run) {
  static const End ENDS[] = {[RUN_RETURNS] = END_RETURNS, [RUN_THROWS] = END_THROWS, [RUN_UNDEFINED] = END_UNDEFINED};
  bool same = machine->end == ENDS[run->end];
  for (size_t i = 0; same && run->end == RUN_RETURNS && i < machine->model->results.count; i++) {
    const Leaf leaf = machine->model->results.items[i];
    const ResultLeaf result = machine->results[i];
    const Lane lane = run->result.lanes[i];
    const bool equal = leaf.kind == LEAF_FLOAT ? lanes_same_float((uint64_t)result.bits, lane.bits, leaf.width)
                                               : result.bits == lane.bits;
    same = lane.poison == (result.poison != 0) && (lane.poison || (equal && !result.undef));
  }
  for (size_t i = 0; same && run->end == RUN_RETURNS && i < BUFFER_BYTES; i++) {
    const uint32_t cell = interpret_final_cell(machine, input, ADDRESS + i);
    const Lane byte = run->buffer[i].value;
    same = byte.poison ? cell >> CELL_POISON & 1 : cell == byte.bits;
  }
  return same;
}

/* Gives on how many inputs they could be compared. */
static size_t compare_with_reference(Fixture *f, const Model *model, Side side, Theme theme) {
  const Claim *claim = model->claim;
  const char *name = side == SIDE_HOST ? claim->host : claim->device;
  Interpreter *reference = reference_load(&f->arena, LLVMGetNamedFunction(claim->module, name));
  Machine *machine = interpret_machine(&f->arena, model, side);
  size_t compared = 0;
  for (size_t i = 0; i < INPUTS_PER_FUNCTION; i++) {
    uint64_t args[2];
    pairs_arguments(theme, draw_below(f, INPUTS), args);
    const Run run = reference_run(reference, args);
    Input input = {.args = (Bits[]){theme == THEME_MEMORY ? ADDRESS : args[0], args[1]}};
    if (theme == THEME_MEMORY)
      PUSH(&f->arena, input.memory, (MemoryByte){ADDRESS, (uint8_t)args[0]});
    interpret(machine, &input, (BitsList){0}, 0, TRIAL_FIRST_FUEL);
    if (run.end != RUN_UNKNOWN && !shows(machine, &input, &run))
      fail_msg("@%s on %d, %d should end as %d with %llx, poison %d\n%s", name, (int)args[0], (int)args[1], run.end,
               (unsigned long long)run.result.lanes[0].bits, run.result.lanes[0].poison, claim->label);
    compared += run.end != RUN_UNKNOWN;
  }
  return compared;
}

/* Both ways: too much poison in the model of a host proves a false claim, as too little in that of a device does. */
static void the_model_means_what_llvm_does(void **state) {
  Fixture *f = *state;
  const size_t count = FUNCTIONS * setting("PROVE_ROUNDS", 1);
  size_t compared = 0;
  for (size_t i = 0; i < count; i++) {
    const Theme theme = i % THEME_COUNT;
    const Claim claim = pairs_claim(f, theme, false);
    Model model;
    assert_null(model_build(&f->arena, &claim, &model));
    compared +=
        compare_with_reference(f, &model, SIDE_HOST, theme) + compare_with_reference(f, &model, SIDE_DEVICE, theme);
    LLVMDisposeModule(claim.module);
    arena_free(&f->arena);
  }
  assert_true(compared > count * 2 * INPUTS_PER_FUNCTION * 9 / 10);
}

typedef struct {
  const Method *method;
  size_t proves, refutes; /* at least so many in a hundred of the true pairs, and of the false */
} Duty;

/* A method may fail to decide, but never be wrong. So that giving up is no way to pass, each has a share to reach. */
static void hold_to_duties(Fixture *f, const Pair *pairs, size_t count, const Duty *duties, double timeout,
                           size_t most_unfinished) {
  Claim *claims = NEW_ARRAY(&f->arena, Claim, count);
  size_t true_pairs = 0;
  for (size_t i = 0; i < count; i++) {
    claims[i] = pairs[i].claim;
    true_pairs += pairs[i].holds;
  }
  print_message("%zu of %zu pairs are true\n", true_pairs, count);
  assert_in_range(true_pairs, count / 4, count * 3 / 4);
  for (const Duty *duty = duties; duty->method; duty++) {
    const Method *method = duty->method;
    const Verdict *verdicts = cross_check_alone(&f->job, (ProveOptions){.timeout = timeout}, claims, count, method);
    size_t proved = 0, refuted = 0, unfinished = 0;
    for (size_t i = 0; i < count; i++) {
      if (verdicts[i].kind == (pairs[i].holds ? VERDICT_REFUTED : VERDICT_PROVED))
        fail_msg("%s %s\n%s", method->name, pairs[i].holds ? "refutes a true pair" : "proves a false pair",
                 claims[i].label);
      proved += verdicts[i].kind == VERDICT_PROVED;
      refuted += verdicts[i].kind == VERDICT_REFUTED;
      unfinished += verdicts[i].unfinished;
    }
    print_message("%-13s proves %zu, refutes %zu, and runs out of time on %zu\n", method->name, proved, refuted,
                  unfinished);
    assert_true(100 * proved >= duty->proves * true_pairs);
    assert_true(100 * refuted >= duty->refutes * (count - true_pairs));
    assert_true(unfinished <= most_unfinished);
  }
}

static void no_method_is_ever_wrong(void **state) {
  static const Duty DUTIES[] = {{&METHOD_REWRITING, 20, 0}, {&METHOD_POLYNOMIAL, 20, 0},  {&METHOD_SOLVER, 90, 90},
                                {&METHOD_MERGING, 85, 85},  {&METHOD_DIAGRAM, 80, 80},    {&METHOD_CASES, 10, 10},
                                {&METHOD_SAMPLING, 0, 55},  {&METHOD_EXHAUSTIVE, 75, 70}, {&METHOD_INTEGER, 25, 35},
                                {&METHOD_SOFTWARE, 0, 0},   {&METHOD_RECIPROCAL, 0, 0},   {0}};
  Fixture *f = *state;
  const size_t count = PAIRS_PER_THEME * THEME_COUNT * setting("PROVE_ROUNDS", 1);
  Pair *pairs = NEW_ARRAY(&f->arena, Pair, count);
  for (size_t i = 0; i < count; i++)
    pairs[i] = pairs_next(f, i % THEME_COUNT, false);
  hold_to_duties(f, pairs, count, DUTIES, 0.3, count / 10);
}

/* Where one plan fails it tries the next, which under the sanitizers takes all its time. */
static void induction_is_never_wrong(void **state) {
  static const Theme THEMES[] = {THEME_BITS, THEME_ARITHMETIC, THEME_MEMORY};
  Fixture *f = *state;
  const size_t count = PAIRS_PER_THEME * COUNT(THEMES) * setting("PROVE_ROUNDS", 1);
  Pair *pairs = NEW_ARRAY(&f->arena, Pair, count);
  for (size_t i = 0; i < count; i++)
    pairs[i] = pairs_next(f, THEMES[i % COUNT(THEMES)], true);
  hold_to_duties(f, pairs, count, (Duty[]){{&METHOD_INDUCTION, 30, 30}, {0}}, 1, 2 * count / 3);
}

int main(int count, char **words) {
  const struct CMUnitTest tests[] = {PROVE_TEST(the_model_means_what_llvm_does), PROVE_TEST(no_method_is_ever_wrong),
                                     PROVE_TEST(induction_is_never_wrong)};
  if (SANITIZED && !THOROUGH) /* the rules of loops take induction through the sanitizers */
    cmocka_set_skip_filter("induction_*");
  if (count > 1)
    cmocka_set_test_filter(words[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
