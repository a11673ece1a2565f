/* What one input says about a claim. A side that meets a choice is run several times: the device differs if one of
 * its runs matches none of the host's. */
#include "prove/execute/excerpt.h"
#include "prove/trial/trial.h"

enum { ALL_CHOICES_BITS = 4 };

static const char *const SIDE_NAMES[] = {"the host", "the device", "`assume`"};

/* Most inputs need no judge. */
static bool plainly_agree(const Trial *trial) {
  const Machine *host = trial->machines[SIDE_HOST];
  const Machine *device = trial->machines[SIDE_DEVICE];
  if (trial->model.calls.count)
    return false;
  if (host->end == END_UNDEFINED ||
      (host->end == END_THROWS && device->end == END_THROWS && !device->touches.count && !device->marks[MARK_FAULT]))
    return true;
  if (trial->model.is_concurrent)
    return false;
  if (host->end != END_RETURNS || device->end != END_RETURNS || host->stores.count || device->touches.count)
    return false;
  for (size_t i = 0; i < trial->model.results.count; i++) {
    const ResultLeaf a = host->results[i];
    const ResultLeaf b = device->results[i];
    if (a.bits != b.bits || b.poison || b.undef)
      return false;
  }
  return true;
}

static void explain_doubt(const Trial *trial, const Judgement *judgement, Finding *finding) {
  static const char *const DOUBTS[DOUBT_COUNT] = {
      [DOUBT_ORDER] = "does not make the host's accesses in the same order, each as atomic and as strongly ordered",
      [DOUBT_CALL] =
          "does not make the host's unknown calls, with the same arguments and the same accesses between them",
      [DOUBT_WRITE] = "writes memory that the host does not, which another thread may be using",
      [DOUBT_ALIASING] = "makes a promise about aliasing that the host does not",
      [DOUBT_NULL] = "may use a null or misaligned pointer on its way to a throw",
      [DOUBT_ORIGIN] = "reaches memory through another argument than the host does"};
  finding->side = "a result";
  finding->why = "is made from undef, or is a pointer that is not known to be the host's or in bounds";
  for (Doubt doubt = DOUBT_COUNT; doubt-- > 0;)
    if (term_is(judgement->doubts[doubt], 1)) {
      finding->side = SIDE_NAMES[SIDE_DEVICE];
      finding->why = DOUBTS[doubt];
    }
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Machine *machine = trial->machines[side];
    const bool stopped = machine && (machine->end == END_STUCK || machine->end == END_BEYOND);
    if (stopped || (machine && machine->marks[MARK_VAGUE])) {
      finding->side = SIDE_NAMES[side];
      finding->why = stopped ? machine->note : machine->marks[MARK_VAGUE];
      return;
    }
  }
}

Finding compare_machines(Trial *trial, const Input *input) {
  const Machine *assume = trial->machines[SIDE_ASSUME];
  const bool plainly_admitted =
      !assume || (assume->end == END_RETURNS && !assume->results[0].poison && !assume->marks[MARK_FAULT]);
  if (plainly_admitted && plainly_agree(trial))
    return (Finding){.kind = FINDING_AGREES};
  Arena scratch = arena_make(trial->arena->heap);
  World world = {&trial->model, &(Terms){.arena = &scratch}, input, .params = NULL};
  Summary *sides[SIDE_COUNT] = {0};
  Machine excerpts[SIDE_ASSUME];
  const bool is_long = trial->machines[SIDE_HOST]->is_long || trial->machines[SIDE_DEVICE]->is_long;
  if (is_long)
    excerpt_runs(&scratch, trial->machines, input, excerpts);
  for (Side side = 0; side < SIDE_COUNT && trial->machines[side]; side++)
    sides[side] = summary_of_run(&world, is_long && side < SIDE_ASSUME ? &excerpts[side] : trial->machines[side]);
  const Judgement judgement = summary_judge(&world, sides);
  Finding finding = {.kind = term_is(judgement.admitted, 1) ? FINDING_AGREES : FINDING_EXCLUDED,
                     .strays = term_is(judgement.strays, 1),
                     .stray_address = (uint64_t)judgement.stray_address->ones,
                     .distance = judgement.distance ? (uint64_t)judgement.distance->ones : 0};
  if (!term_is(judgement.unsure, 0)) {
    finding.kind = FINDING_UNSURE;
    explain_doubt(trial, &judgement, &finding);
  }
  if (term_is(judgement.differs, 1))
    finding.kind = FINDING_DIFFERS;
  arena_free(&scratch);
  return finding;
}

/* Counts through the patterns of a side's choices: all of them if they are few, else some. */
typedef struct {
  size_t index, bits;
  bool by_model, are_many;
} Patterns;

static bool run_next(Trial *trial, Side side, const Input *input, Patterns *patterns) {
  static const uint64_t SOME[] = {0, UINT64_MAX, 1, 0x5a5a5a5a5a5a5a5a, 0x8000808080808080};
  const bool all = !patterns->are_many;
  if (patterns->index >= (all ? (size_t)1 << patterns->bits : COUNT(SOME)))
    return false;
  Machine *machine = trial->machines[side];
  const bool given = side == SIDE_DEVICE && input->choices.count;
  interpret(machine, input, given ? input->choices : (BitsList){0}, all ? patterns->index : SOME[patterns->index],
            trial->fuel);
  patterns->bits = machine->choice_bits > patterns->bits ? machine->choice_bits : patterns->bits;
  /* A model leaves a choice on every input, so a sweep is of no use unless more of those are tried. */
  patterns->by_model |= machine->chose[CHOICE_MODEL] != NULL;
  patterns->are_many |= patterns->bits > (patterns->by_model ? TRIAL_MODEL_BITS : ALL_CHOICES_BITS);
  patterns->index = given ? SIZE_MAX : patterns->index + 1;
  return true;
}

static Finding by_choice(Side side, const Machine *machine) {
  const char *why = machine->chose[CHOICE_LATITUDE];
  for (ChoiceKind kind = 0; !why && kind < CHOICE_COUNT; kind++)
    why = machine->chose[kind];
  return (Finding){.kind = FINDING_UNSURE, .side = SIDE_NAMES[side], .why = why, .by_choice = true};
}

/* The device has run. */
static Finding against_host(Trial *trial, const Input *input) {
  const Machine *host = trial->machines[SIDE_HOST];
  Finding found[FINDING_DIFFERS + 1] = {0};
  bool seen[FINDING_DIFFERS + 1] = {0};
  Finding open = {0};
  bool latitude = false;
  Patterns patterns = {0};
  while (run_next(trial, SIDE_HOST, input, &patterns)) {
    const Finding finding = compare_machines(trial, input);
    if (!patterns.bits || finding.kind == FINDING_EXCLUDED)
      return finding;
    found[finding.kind] = finding;
    seen[finding.kind] = true;
    latitude |= host->chose[CHOICE_LATITUDE] != NULL;
    open = host->choice_count ? by_choice(SIDE_HOST, host) : open;
  }
  const bool all = !patterns.are_many;
  if (seen[FINDING_AGREES])
    return !latitude || (all && !seen[FINDING_DIFFERS] && !seen[FINDING_UNSURE]) ? found[FINDING_AGREES] : open;
  if (seen[FINDING_UNSURE])
    return found[FINDING_UNSURE];
  return all || input->beats_every_choice || !host->chose[CHOICE_FREE] ? found[FINDING_DIFFERS] : open;
}

/* Only coherent accesses of the very same bytes make sense beside that store. */
static bool races(const Machine *host, const Intrusion *store) {
  EACH (event, host->events) {
    const uint64_t address = (uint64_t)event->address, size = (event->step->size + 7) / 8;
    const bool overlaps = address - store->address < store->size || store->address - address < size;
    if (overlaps && (address != store->address || size != store->size || !(event->strength & STRENGTH_SAFE)))
      return true;
  }
  return false;
}

/* The host may meet another thread's store at any point: it is enough that one of them gives what the device did. */
static Finding against_each_timing(Trial *trial, const Input *input) {
  Machine *host = trial->machines[SIDE_HOST];
  for (host->intrusion_before = 0;; host->intrusion_before++) {
    const Finding finding = against_host(trial, input);
    if (!input->intrusion.size || finding.kind != FINDING_DIFFERS)
      return finding;
    if (races(host, &input->intrusion))
      return (Finding){.kind = FINDING_EXCLUDED};
    if (host->accesses <= host->intrusion_before)
      return finding;
  }
}

Finding compare_input(Trial *trial, const Input *input) {
  Machine *assume = trial->machines[SIDE_ASSUME];
  trial->machines[SIDE_DEVICE]->intrusion_before = input->intrusion.before;
  if (assume) {
    interpret(assume, input, (BitsList){0}, 0, trial->fuel);
    if (assume->is_long)
      return (Finding){
          .kind = FINDING_UNSURE, .side = SIDE_NAMES[SIDE_ASSUME], .why = "uses more memory than can be followed"};
    if (assume->choice_count)
      return by_choice(SIDE_ASSUME, assume);
    if (assume->end == END_THROWS || (assume->end == END_RETURNS && !assume->results[0].bits))
      return (Finding){.kind = FINDING_EXCLUDED};
  }
  Finding worst = {.kind = FINDING_EXCLUDED}, open = {0};
  Patterns patterns = {0}, before = {0}, before_worst = {0};
  for (; worst.kind != FINDING_DIFFERS && run_next(trial, SIDE_DEVICE, input, &patterns); before = patterns) {
    const Finding finding = against_each_timing(trial, input);
    if (finding.kind > worst.kind || (finding.kind == worst.kind && finding.distance > worst.distance)) {
      worst = finding;
      before_worst = before;
    }
    if (trial->machines[SIDE_DEVICE]->choice_count)
      open = by_choice(SIDE_DEVICE, trial->machines[SIDE_DEVICE]);
  }
  if (worst.kind != FINDING_AGREES)
    return worst;
  /* The worst error of a ulp claim is shown too. */
  if (patterns.bits && trial->claim->has_ulp)
    run_next(trial, SIDE_DEVICE, input, &before_worst);
  open.some_agree = true;
  open.distance = worst.distance;
  return patterns.are_many ? open : worst;
}
