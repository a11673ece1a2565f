/* `:call`: both sides run in the prover's model, so what is shown is what a verdict would see. */
#include "inspect/sides.h"

#include <inttypes.h>

static bool run_part(const Inspection *inspection, Part part, Strings args, Outcome *outcome, Evaluation *evaluation) {
  const Lowered side = sides_lower(inspection, outcome->check, part, (LowerOptions){.for_proof = true});
  if (!side.function)
    return false;
  outcome->harness = harness_build(inspection->job->arena, outcome->check, &side, args);
  if (!outcome->harness.problem)
    *evaluation = *evaluate_calls(inspection->job, side.module, HARNESS, NULL, 1);
  return !outcome->harness.problem;
}

bool call_both(const Inspection *inspection, const Check *check, Strings args, Outcome *outcome) {
  *outcome = (Outcome){.check = check, .sides[PART_HOST] = {.kind = EVALUATION_UNKNOWN, .text = "is not given"}};
  Evaluation assumed;
  if (check->quirk->assume && !run_part(inspection, PART_ASSUME, args, outcome, &assumed))
    return false;
  outcome->excluded = check->quirk->assume &&
                      (assumed.kind == EVALUATION_RETURNS ? !assumed.results[0] : assumed.kind == EVALUATION_THROWS);
  return (!sides_has_host(check->quirk) ||
          run_part(inspection, PART_HOST, args, outcome, &outcome->sides[PART_HOST])) &&
         run_part(inspection, PART_DEVICE, args, outcome, &outcome->sides[PART_DEVICE]);
}

static bool differs(const Type *type, Uint128 a, Uint128 b) {
  const bool both_nan = type->kind == TYPE_FLOAT && a << (129 - type->bits) && !sides_distance(type, a, b);
  return a != b && !both_nan;
}

static const char *compare_results(Arena *arena, const Outcome *outcome) {
  const Quirk *quirk = outcome->check->quirk;
  bool same = true;
  bool only_floats = true;
  uint64_t ulps = 0;
  for (size_t i = 0; i < outcome->harness.outputs.count; i++) {
    const Type *type = outcome->harness.outputs.items[i].type;
    const Uint128 host = outcome->sides[PART_HOST].results[i];
    const Uint128 device = outcome->sides[PART_DEVICE].results[i];
    if (!differs(type, host, device))
      continue;
    const bool measurable = type->kind == TYPE_FLOAT && i < outcome->harness.result_count;
    const uint64_t distance = measurable ? sides_distance(type, host, device) : UINT64_MAX;
    same = false;
    only_floats &= distance != UINT64_MAX;
    ulps = distance > ulps ? distance : ulps;
  }
  if (same || !only_floats)
    return same ? "same" : "different";
  const char *apart = ulps ? arena_printf(arena, "by %" PRIu64 " ulp", ulps) : "in the sign of zero";
  if (quirk->has_ulp && ulps <= quirk->ulp)
    return arena_printf(arena, "apart %s, within the %" PRIu64 " claimed", apart, quirk->ulp);
  return arena_printf(arena, "different %s", apart);
}

static const char *compare(Arena *arena, const Outcome *outcome) {
  const EvaluationKind host = outcome->sides[PART_HOST].kind;
  const EvaluationKind device = outcome->sides[PART_DEVICE].kind;
  if (host == EVALUATION_UNKNOWN || device == EVALUATION_UNKNOWN || outcome->check->quirk->device_only)
    return NULL;
  if (host == EVALUATION_UNDEFINED)
    return "the host is undefined here, so the device is free";
  if (host == EVALUATION_ENDLESS || device == EVALUATION_ENDLESS)
    return "nothing can be said of a side that has not ended";
  if (host != device)
    return "different";
  return host == EVALUATION_THROWS ? "same: both throw" : compare_results(arena, outcome);
}

bool call_differs(Arena *arena, const Outcome *outcome) {
  const char *comparison = compare(arena, outcome);
  return comparison && string_starts(comparison, "different");
}

static const char *cell(Arena *arena, const Outcome *outcome, Part side, size_t index) {
  const Evaluation *evaluation = &outcome->sides[side];
  if (side == PART_HOST && !outcome->check->quirk->host)
    return index ? "" : outcome->check->quirk->device_only ? "throws: it is device only" : "(none is given)";
  if (evaluation->kind == EVALUATION_THROWS && side == PART_HOST && outcome->check->quirk->host->kind == IMPL_THROWS)
    return index ? "" : "throws";
  if (evaluation->kind != EVALUATION_RETURNS)
    return index ? "" : sides_failure(arena, evaluation);
  if (index >= outcome->harness.outputs.count)
    return "returns";
  const Type *type = outcome->harness.outputs.items[index].type;
  const Uint128 bits = evaluation->results[index];
  if (type->element)
    return bits ? sides_param_name(arena, outcome->check, (size_t)bits - 1) : "another pointer";
  return sides_spell(arena, type, bits);
}

void call_show(Inspection *inspection, const Outcome *outcome) {
  Arena *arena = inspection->job->arena;
  const Pieces outputs = outcome->harness.outputs;
  const bool returns =
      outcome->sides[PART_HOST].kind == EVALUATION_RETURNS || outcome->sides[PART_DEVICE].kind == EVALUATION_RETURNS;
  Rows rows = {0};
  ROW(arena, rows, "", sides_names[PART_HOST], sides_names[PART_DEVICE]);
  for (size_t i = 0; !i || (returns && i < outputs.count); i++)
    ROW(arena, rows, returns && outputs.count ? outputs.items[i].path : "result", cell(arena, outcome, PART_HOST, i),
        cell(arena, outcome, PART_DEVICE, i));
  inspect_columns(&inspection->text, "  ", rows);
  const char *comparison = compare(arena, outcome);
  if (comparison)
    text_printf(&inspection->text, "  %s\n", comparison);
  if (outcome->excluded)
    text_puts(&inspection->text, "  `assume` is false here, so nothing is claimed\n");
  if (outcome->sides[PART_HOST].open || outcome->sides[PART_DEVICE].open)
    text_puts(&inspection->text, "  LLVM allows other results too\n");
}

void call_each(Inspection *inspection, bool just_first, void (*show)(Inspection *inspection, const Outcome *outcome)) {
  const Checks subjects = inspect_subjects(inspection, false);
  Outcome nearest = {0};
  bool shown = false;
  EACH (subject, subjects) {
    Outcome outcome;
    if (shown && just_first)
      break;
    if (call_both(inspection, subject, inspection->args, &outcome)) {
      text_puts(&inspection->text, shown ? "\n" : "");
      show(inspection, &outcome);
      shown = true;
    } else if (!nearest.harness.problem || outcome.harness.progress > nearest.harness.progress) {
      nearest = outcome;
    }
  }
  if (!shown && nearest.harness.problem)
    diag_misuse(inspection->job->diags, "usage", NULL, "cannot call `%s` %s: %s", nearest.check->quirk->name,
                inspect_signature(nearest.check->quirk), nearest.harness.problem)
        ->help = "a value is 5, -0.0, 1e9, 0x3f800000, min, max, inf, nan or true; f32=1 also picks the signature";
}

static void show_call(Inspection *inspection, const Outcome *outcome) {
  Arena *arena = inspection->job->arena;
  text_printf(&inspection->text, "%s\n", inspect_title(arena, outcome->check));
  if (outcome->harness.inputs.count)
    text_printf(&inspection->text, "  for %s\n", strings_join(arena, outcome->harness.inputs, ", "));
  call_show(inspection, outcome);
}

void inspect_call(Inspection *inspection) { call_each(inspection, false, show_call); }
