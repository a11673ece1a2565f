/* A quirk that makes a claim is compared with its host side, by the rule of that claim. One that makes none is compared
 * with the nearest thing that it has to a host side. Either runs in the prover's interpreter, which tells undefined
 * behaviour and poison from a result. */
#include "conformance.h"

#include "check/claim.h"
#include "prove/execute/sample.h"
#include "prove/trial/trial.h"
#include "llvm/module.h"

#include <inttypes.h>
#include <math.h>

/* The row's address, as the interpreter sees it. */
enum { ROW_ADDRESS = 0x10000 };
/* OpenCL allows its loosest functions, such as pow and tgamma, an error of 16 ulp. */
enum { VENDOR_ULP = 16 };
/* A string and its NUL fill half a slot at most, so that two can be joined in one. */
enum { LONGEST_STRING = 7 };

/* ---- Finding the reference ---- */

/* The one in references.lua, or NULL. */
static const Quirk *written_reference(const Bench *bench, const Quirk *quirk) {
  const char *name = arena_printf(bench->job->arena, "reference_%s", quirk->name);
  EACH (other, bench->program->quirks)
    if (string_equal((*other)->name, name) && (*other)->signature == quirk->signature)
      return *other;
  return NULL;
}

static LLVMValueRef unclaimed_reference(const Bench *bench, const Quirk *quirk, LLVMModuleRef module) {
  const LowerOptions options = {.for_proof = true};
  Lowering *on_host = lower_begin(bench->job, bench->program, bench->on_host, module, options);
  const Quirk *written = written_reference(bench, quirk);
  if (written)
    return lower_device(on_host, written);
  if (quirk->host)
    return lower_host(on_host, quirk);
  if (string_starts(quirk->name, "libm_"))
    return LLVMAddFunction(module, quirk->symbols.items[0], lower_signature(on_host, quirk->signature));
  if (select_device(quirk, bench->on_host->backend))
    return lower_device(on_host, quirk);
  /* This still shows that the code does on the device what its body says. */
  return lower_device(lower_begin(bench->job, bench->program, bench->selection, module, options), quirk);
}

static bool build_claim(const Bench *bench, const Quirk *quirk, Claim *claim) {
  if (quirk_claims(quirk))
    return claim_build(bench->job, bench->program, bench->context,
                       &(Check){.quirk = quirk, .selection = bench->selection},
                       &(Closure){&(Libraries){0}, .needs = &(Needs){0}}, claim);
  *claim = (Claim){.module = LLVMModuleCreateWithNameInContext("reference", bench->context)};
  LLVMSetDataLayout(claim->module, PROOF_LAYOUT);
  LLVMValueRef reference = unclaimed_reference(bench, quirk, claim->module);
  if (reference && !*module_name_of(reference))
    LLVMSetValueName2(reference, "reference", strlen("reference"));
  claim->host = reference ? module_name_of(reference) : NULL;
  return reference;
}

/* ---- Running it ---- */

static uint64_t address_of_slot(size_t index) { return ROW_ADDRESS + offsetof(Row, args) + index * sizeof(Bits); }

static Input input_of(Arena *arena, const Subject *subject, const Row *row) {
  Input input = {.args = arena_copy(arena, row->args, sizeof row->args)};
  for (size_t i = 0; i < subject->model.params.count; i++) {
    if (subject->model.params.items[i].kind != LEAF_POINTER)
      continue;
    input.args[i] = address_of_slot(i);
    for (size_t byte = 0; byte < sizeof(Bits); byte++)
      PUSH(arena, input.memory, {address_of_slot(i) + byte, (uint8_t)(row->args[i] >> 8 * byte)});
  }
  return input;
}

/* `choices` picks among the results that LLVM allows, such as the two zeros of minnum(-0, +0). */
static const Machine *run(const Subject *subject, Side side, const Input *input, uint64_t choices) {
  if (subject->machines[side])
    interpret(subject->machines[side], input, (BitsList){0}, choices, TRIAL_FUEL);
  return subject->machines[side];
}

/* ---- Inputs ---- */

static bool is_fast(const Quirk *quirk) { return string_starts(quirk->name, "fast_"); }

/* Few letters, so that two strings often start alike. Two of them have the sign bit. */
static uint8_t letter(uint64_t bits) { return (const uint8_t[]){'a', 'a', 0x80, 0xff}[bits % 4]; }

static Bits some_string(uint64_t bits) {
  Bits string = 0;
  for (uint64_t left = bits % (LONGEST_STRING + 1); left > 0; left--)
    string = string << 8 | letter(bits >> (8 + 2 * left));
  return string;
}

static Bits float_argument(const Quirk *quirk, unsigned width, Bits sampled, uint64_t bits) {
  /* The fast functions promise little outside a small range. This one is from 1/4 to 3. */
  if (is_fast(quirk))
    return real_bits(0.25 + (double)(bits % 2817) / 1024, width);
  /* C leaves open what libm does with a signalling NaN. */
  if (!quirk_claims(quirk) && real_is_nan(sampled, width))
    return sampled | real_nan(width);
  return sampled;
}

/* The sampler knows nothing of strings, so beside a pointer an integer becomes a length or a letter. */
static Row row_of(const Subject *subject, const Input *sample) {
  const Model *model = &subject->model;
  Row row = {0};
  bool has_pointer = false;
  EACH (leaf, model->params)
    has_pointer |= leaf->kind == LEAF_POINTER;
  for (size_t i = 0; i < model->params.count; i++) {
    const Leaf leaf = model->params.items[i];
    const uint64_t bits = interpret_mix(sample->seed + i);
    if (leaf.kind == LEAF_POINTER)
      row.args[i] = some_string(bits);
    else if (leaf.kind == LEAF_FLOAT)
      row.args[i] = float_argument(subject->quirk, leaf.width, sample->args[i], bits);
    else if (!has_pointer)
      row.args[i] = sample->args[i];
    else if (leaf.width == 64)
      row.args[i] = bits % (LONGEST_STRING + 2);
    else
      row.args[i] = bits % 5 ? letter(bits >> 8) : 0;
  }
  return row;
}

static bool is_all_poison(const Machine *machine) {
  for (size_t i = 0; i < machine->model->results.count; i++)
    if (!machine->results[i].poison)
      return false;
  return machine->model->results.count > 0;
}

/* Whether the reference may give any integer at all, as lround may when its result does not fit. */
static bool is_unspecified(const Subject *subject, const Input *input) {
  if (subject->model.results.count != 1 || subject->model.results.items[0].kind != LEAF_INTEGER)
    return false;
  const Bits one = run(subject, SIDE_HOST, input, 1)->results[0].bits;
  return one != run(subject, SIDE_HOST, input, 0)->results[0].bits;
}

/* False if the interpreter cannot run the reference. */
static bool add_row(Arena *arena, Subject *subject, const Row *row) {
  Arena scratch = arena_make(arena->heap);
  const Input input = input_of(&scratch, subject, row);
  const Machine *assume = run(subject, SIDE_ASSUME, &input, 0);
  const bool unspecified = !quirk_claims(subject->quirk) && is_unspecified(subject, &input);
  const Machine *host = run(subject, SIDE_HOST, &input, 0);
  arena_free(&scratch);
  if (assume && (assume->end != END_RETURNS || !assume->results[0].bits))
    return true;
  if (host->end == END_THROWS)
    PUSH(arena, subject->throwing, *row);
  else if (host->end == END_RETURNS && !is_all_poison(host) && !unspecified && !host->marks[MARK_VAGUE])
    PUSH(arena, subject->returning, *row);
  return host->end != END_STUCK && host->end != END_BEYOND;
}

bool reference_prepare(const Bench *bench, const Quirk *quirk, unsigned samples, Subject *subject) {
  Arena *arena = bench->job->arena;
  Model *model = &subject->model;
  *subject = (Subject){.quirk = quirk};
  if (!build_claim(bench, quirk, &subject->claim) || model_build(arena, &subject->claim, model) ||
      model->params.count > MOST_LEAVES || model->results.count > MOST_LEAVES)
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    subject->machines[side] = model->flows[side] ? interpret_machine(arena, model, side) : NULL;
  /* As the prover's sampling does it: this seed, and all zeros first. */
  Sampler sampler = sample_start(arena, model, 1);
  for (unsigned i = 0; i < (model->params.count ? samples : 1); i++) {
    const Row row = row_of(subject, i ? sample_next(&sampler) : &sampler.input);
    if (!add_row(arena, subject, &row))
      return false;
  }
  return true;
}

/* ---- Judging ---- */

/* Whether a vendor's library computes it, and rounds in its own way. */
static bool is_approximate(const Quirk *quirk) {
  static const char *const NAMES[] = {"*sin*",   "*cos*",  "*tan*",   "*_exp",   "*_exp2", "*_exp10",
                                      "*_expm1", "*_log",  "*_log2",  "*_log1*", "*_pow",  "*_cbrt",
                                      "*_erf*",  "*gamma", "*_hypot", "*_cabs",  "*_carg"};
  for (size_t i = 0; i < COUNT(NAMES); i++)
    if (!quirk_claims(quirk) && string_matches(quirk->name, NAMES[i]))
      return true;
  return false;
}

/* Floats in order, with both zeros at one place. */
static Int128 rank(Bits bits, unsigned width) {
  const Int128 size = (Int128)(bits & bits_mask(width - 1));
  return bits & bits_sign(width) ? -size : size;
}

static bool reals_agree(const Quirk *quirk, unsigned width, Bits expected, Bits got) {
  if (real_is_nan(expected, width) || real_is_nan(got, width))
    return real_is_nan(expected, width) && real_is_nan(got, width);
  if (is_fast(quirk))
    return fabs(real_value(expected, width) - real_value(got, width)) <=
           0x1p-10 * fmax(1, fabs(real_value(expected, width)));
  if (!quirk->has_ulp && !is_approximate(quirk))
    return expected == got;
  const Int128 most = quirk->has_ulp ? quirk->ulp : VENDOR_ULP;
  const Int128 distance = rank(expected, width) - rank(got, width);
  return -most <= distance && distance <= most;
}

static bool leaves_agree(const Quirk *quirk, Leaf leaf, Bits expected, Bits got) {
  if (leaf.kind == LEAF_POINTER)
    return (uint64_t)got == ((uint64_t)expected ? (uint64_t)expected - ROW_ADDRESS : 0);
  got &= bits_mask(leaf.width);
  return leaf.kind == LEAF_FLOAT ? reals_agree(quirk, leaf.width, expected, got) : expected == got;
}

static bool memory_agrees(const Subject *subject, const Input *input, size_t slot, Bits got) {
  Bits expected = 0;
  for (size_t byte = sizeof(Bits); byte-- > 0;)
    expected = expected << 8 |
               (uint8_t)interpret_final_cell(subject->machines[SIDE_HOST], input, address_of_slot(slot) + byte);
  const Type *element = subject->quirk->signature->params.items[slot]->element;
  if (element->kind != TYPE_FLOAT)
    return expected == got;
  const Bits mask = bits_mask(element->bits);
  return (expected & ~mask) == (got & ~mask) && reals_agree(subject->quirk, element->bits, expected & mask, got & mask);
}

static bool agrees(const Subject *subject, const Input *input, const Row *after) {
  const Model *model = &subject->model;
  for (size_t i = 0; i < model->results.count; i++) {
    const ResultLeaf expected = subject->machines[SIDE_HOST]->results[i];
    if (!expected.poison && !expected.undef &&
        !leaves_agree(subject->quirk, model->results.items[i], expected.bits, after->results[i]))
      return false;
  }
  for (size_t i = 0; i < model->params.count; i++)
    if (model->params.items[i].kind == LEAF_POINTER && !memory_agrees(subject, input, i, after->args[i]))
      return false;
  return true;
}

static const char *spell(Arena *arena, const Bits *values, size_t count) {
  Strings spelled = {0};
  for (size_t i = 0; i < count; i++) {
    const uint64_t high = (uint64_t)(values[i] >> 64), low = (uint64_t)values[i];
    PUSH(arena, spelled,
         high ? arena_printf(arena, "0x%" PRIx64 "%016" PRIx64, high, low) : arena_printf(arena, "0x%" PRIx64, low));
  }
  return strings_join(arena, spelled, ", ");
}

static const char *judge_throw(Arena *arena, const Subject *subject, const Input *input, const Row *after,
                               const char *thrown) {
  if (after->stage != STAGE_CALLED)
    return "it goes on where it should throw";
  if (!thrown)
    return "it stops, and reports no exception";
  /* A claim leaves the type to the device side. */
  const Machine *device =
      subject->machines[SIDE_DEVICE] ? run(subject, SIDE_DEVICE, input, 0) : subject->machines[SIDE_HOST];
  return string_equal(thrown, device->note) ? NULL : arena_printf(arena, "it throws %s, not %s", thrown, device->note);
}

static const char *judge(Arena *arena, const Subject *subject, const Input *input, const Row *after,
                         const char *thrown) {
  static const uint64_t CHOICES[] = {1, 2, 3, 4, 5, 6, 7, UINT64_MAX};
  if (after->stage == STAGE_WAITING)
    return "it is never called";
  const Machine *host = run(subject, SIDE_HOST, input, 0);
  if (host->end == END_THROWS)
    return judge_throw(arena, subject, input, after, thrown);
  if (thrown || after->stage != STAGE_RETURNED)
    return "it throws where it should not";
  if (agrees(subject, input, after))
    return NULL;
  const size_t count = subject->model.results.count;
  Bits expected[MOST_LEAVES];
  for (size_t i = 0; i < count; i++)
    expected[i] = host->results[i].bits;
  const bool has_choices = host->choice_count > 0;
  for (size_t i = 0; has_choices && i < COUNT(CHOICES); i++)
    if (run(subject, SIDE_HOST, input, CHOICES[i])->end == END_RETURNS && agrees(subject, input, after))
      return NULL;
  return arena_printf(arena, "it gives (%s) and leaves (%s), where its reference gives (%s)",
                      spell(arena, after->results, count), spell(arena, after->args, subject->model.params.count),
                      spell(arena, expected, count));
}

const char *reference_judge(Arena *arena, const Subject *subject, const Row *before, const Row *after,
                            const char *thrown) {
  const Input input = input_of(arena, subject, before);
  const char *why = judge(arena, subject, &input, after, thrown);
  return why ? arena_printf(arena, "for (%s) %s", spell(arena, before->args, subject->model.params.count), why) : NULL;
}
