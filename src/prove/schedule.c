/* Decides one claim. The methods take their glances here, in turn. Then each gets a process, and those take turns on
 * the claim's processors by being stopped and continued, so that none starves the rest and none starts over.
 *
 * A sweep is the one method that knows how long it needs. If that fits, the others get a fraction of it first, and then
 * the sweep has the processors to itself; if not, it is ended.
 *
 * Time here is processor time, over the number of processors at work: what a clock would show on an idle machine. So a
 * busy machine only takes longer. */
#include "prove/schedule.h"

#include <math.h>

const Method *const PROVE_METHODS[] = {
    &METHOD_IDENTICAL, &METHOD_SAMPLING,   &METHOD_INTERLEAVING, &METHOD_EXHAUSTIVE, &METHOD_REWRITING, &METHOD_VACUITY,
    &METHOD_SOLVER,    &METHOD_INTEGER,    &METHOD_POLYNOMIAL,   &METHOD_DIAGRAM,    &METHOD_MERGING,   &METHOD_CASES,
    &METHOD_SOFTWARE,  &METHOD_RECIPROCAL, &METHOD_INDUCTION,    &METHOD_CLIMBING,   &METHOD_AIMING,    NULL};

enum { MOST_METHODS = COUNT(PROVE_METHODS) };
#define METHOD_MEMORY ((size_t)1 << 30)
#define SHORTEST_TURN 0.01
#define LONGEST_TURN 0.1
#define FRACTION_BEFORE_SWEEP 0.1
#define HOPEFUL_FACTOR 12 /* of its share, for a method that expects a proof */
#define QUIET_SECONDS 0.5 /* of a sweep, before it shows its progress */

typedef struct {
  Trial *trial;
  const Method *method;
  Child *child;
  bool ended, running, expects_proof;
  double used, sweep_seconds; /* of processor time */
} Attempt;

typedef struct {
  Trial *trial;
  Attempt attempts[MOST_METHODS];
  size_t count;
  const char *proved_by; /* which counts once the claim is known to be about some input */
  const char *trouble;   /* why a method ended early */
  bool is_hopeless;      /* a method has met an input that none can settle */
} Schedule;

/* ---- What is known ---- */

static void take_conclusion(Schedule *schedule, const Method *method) {
  Verdict *verdict = &schedule->trial->verdict;
  if (trial_is_decided(schedule->trial))
    verdict->method = method->name;
  if (verdict->kind == VERDICT_PROVED && !schedule->proved_by)
    schedule->proved_by = method->name;
  if (verdict->kind == VERDICT_PROVED || (verdict->kind == VERDICT_TESTED && schedule->proved_by)) {
    verdict->kind = schedule->trial->admits_some ? VERDICT_PROVED : VERDICT_TESTED;
    verdict->method = schedule->proved_by;
  }
}

static void take_report(Schedule *schedule, Attempt *attempt, Bytes message) {
  Trial *trial = schedule->trial;
  Verdict *known = &trial->verdict;
  WireReader reader = {trial->arena, message, false};
  const Verdict report = verdict_get(&reader);
  trial->admits_some |= wire_get(&reader) != 0;
  schedule->is_hopeless |= wire_get(&reader) != 0;
  attempt->expects_proof = wire_get(&reader) != 0;
  attempt->sweep_seconds = (double)wire_get(&reader) * 1e-6;
  known->kind = report.kind;
  known->counterexample = report.counterexample;
  known->smt = report.smt;
  if (attempt->method->finds_unrun || report.kind == VERDICT_MISLED)
    known->spot = report.spot;
  if (report.inputs > known->inputs || (report.kind == VERDICT_PROVED && attempt->method->counts_inputs))
    known->inputs = report.inputs;
  if (report.worst && (!known->worst || report.worst_ulp > known->worst_ulp || report.kind == VERDICT_REFUTED)) {
    known->worst = report.worst;
    known->worst_ulp = report.worst_ulp;
  }
  trial_doubt(trial, report.reason);
  take_conclusion(schedule, attempt->method);
}

static const char *reason_for(const Schedule *schedule, bool timed_out) {
  static const char *const SIDES[] = {"the host", "the device", "`assume`"};
  const Trial *trial = schedule->trial;
  if (trial->claim->unprovable)
    return trial->claim->unprovable;
  if (schedule->proved_by && trial->claim->flushes)
    return "no input was found that the claim admits, and on which the host meets no subnormal";
  if (schedule->proved_by)
    return "no input was found that satisfies `assume`";
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (trial->model.flows[side] && trial->model.flows[side]->inexact)
      return arena_printf(trial->arena, "%s %s", SIDES[side], trial->model.flows[side]->inexact);
  if (trial->verdict.reason)
    return trial->verdict.reason;
  const char *reason = timed_out ? arena_printf(trial->arena, "no method decided it within %g s", trial->timeout)
                                 : "no method could decide it";
  return schedule->trouble ? arena_printf(trial->arena, "%s; %s", reason, schedule->trouble) : reason;
}

static void publish(const Schedule *schedule, bool timed_out) {
  Verdict verdict = schedule->trial->verdict;
  verdict.reason = NULL;
  if (verdict.kind == VERDICT_TESTED) {
    verdict.kind = verdict.inputs ? VERDICT_TESTED : VERDICT_UNVERIFIABLE;
    verdict.method = verdict.inputs ? "sampling" : NULL;
    verdict.reason = reason_for(schedule, timed_out);
    const Trial *trial = schedule->trial;
    verdict.unfinished = (timed_out || schedule->trouble) && trial_is_inducible(trial) && !schedule->is_hopeless;
  }
  trial_report(schedule->trial, &verdict);
}

/* ---- Taking turns ---- */

static void run_attempt(const Caller *caller, void *data) {
  const Attempt *attempt = data;
  Trial *trial = attempt->trial;
  trial->caller = caller;
  trial->fuel = TRIAL_FUEL;
  attempt->method->run(trial);
  trial_report(trial, &trial->verdict);
}

static void end_attempt(Attempt *attempt) {
  if (attempt->child)
    child_kill(attempt->child);
  attempt->ended = true;
  attempt->running = false;
}

static void set_running(Attempt *attempt, bool running) {
  if (running && !attempt->child)
    attempt->child = child_start(attempt->trial->arena, run_attempt, attempt,
                                 (ChildLimits){.memory = METHOD_MEMORY, .idle_seconds = TRIAL_IDLE_SECONDS});
  else if (running != attempt->running)
    child_pause(attempt->child, !running);
  attempt->running = running;
}

static double lateness(const Attempt *attempt) {
  return attempt->method->delay +
         attempt->used / attempt->method->share / (attempt->expects_proof ? HOPEFUL_FACTOR : 1);
}

/* The sweep, if it should have the processors now; and whether it should wait. */
static Attempt *weigh_sweep(Schedule *schedule, Attempt **waiting) {
  const Trial *trial = schedule->trial;
  const double left = trial->timeout - trial->spent;
  for (Attempt *sweep = schedule->attempts; sweep < schedule->attempts + schedule->count; sweep++) {
    if (sweep->ended || sweep->sweep_seconds <= 0)
      continue;
    const double needed = sweep->sweep_seconds / trial_processors(trial);
    const double swept = sweep->used / trial_processors(trial);
    const double head_start = fmin(FRACTION_BEFORE_SWEEP * (needed + swept), left - 1.2 * needed);
    if (sweep->sweep_seconds / trial->pool->jobs > 1.5 * left) {
      schedule->trouble =
          arena_printf(trial->arena, "running every input would take about %.0f s", ceil(needed + swept));
      end_attempt(sweep);
    } else if (trial->spent - swept >= head_start && needed < 1.2 * left) {
      return sweep;
    } else {
      *waiting = sweep;
    }
  }
  return NULL;
}

/* False if no method is left. */
static bool share_out(Schedule *schedule) {
  Attempt *waiting = NULL;
  const Attempt *only = weigh_sweep(schedule, &waiting);
  bool chosen[MOST_METHODS] = {0};
  bool any = false;
  for (unsigned slot = only ? 1 : trial_processors(schedule->trial); slot > 0; slot--) {
    const Attempt *next = only;
    for (const Attempt *at = schedule->attempts; !only && at < schedule->attempts + schedule->count; at++)
      if (!at->ended && at != waiting && !chosen[at - schedule->attempts] && (!next || lateness(at) < lateness(next)))
        next = at;
    next = next || any ? next : waiting;
    /* A spare processor does not hurry a method's start: most claims are decided before it. */
    if (!next || (any && !next->child && schedule->trial->spent < next->method->delay))
      break;
    any = chosen[next - schedule->attempts] = true;
  }
  for (size_t i = 0; i < schedule->count; i++)
    set_running(&schedule->attempts[i], chosen[i]);
  return any;
}

/* A sweep that has reported its pace has a thread for each processor. */
static void charge_turn(Schedule *schedule) {
  Trial *trial = schedule->trial;
  double work = 0;
  unsigned processors = 0;
  for (Attempt *attempt = schedule->attempts; attempt < schedule->attempts + schedule->count; attempt++) {
    if (attempt->ended || !attempt->child)
      continue;
    const double used = child_processor_seconds(attempt->child);
    work += used - attempt->used;
    attempt->used = used;
    if (attempt->running)
      processors += attempt->sweep_seconds > 0 ? trial_processors(trial) : 1;
  }
  trial->spent += work / fmax(fmin(processors, trial_processors(trial)), 1);
}

static void take_turn(Schedule *schedule) {
  Trial *trial = schedule->trial;
  Child *children[MOST_METHODS];
  for (size_t i = 0; i < schedule->count; i++)
    children[i] = schedule->attempts[i].ended ? NULL : schedule->attempts[i].child;
  const double turn = fmin(fmax(trial->spent / 8, SHORTEST_TURN), LONGEST_TURN);
  const ChildEvent event = child_wait(children, schedule->count, trial->caller, turn);
  charge_turn(schedule);
  Attempt *attempt = &schedule->attempts[event.index];
  if (event.kind == CHILD_MESSAGE)
    take_report(schedule, attempt, event.payload);
  if (event.kind == CHILD_MESSAGE && attempt->sweep_seconds > 0 && attempt->used > QUIET_SECONDS) {
    const char percent = (char)(100 * attempt->used / (attempt->used + attempt->sweep_seconds));
    child_send(trial->caller, TAG_SWEPT, (Bytes){&percent, 1});
  }
  if (event.kind == CHILD_ENDED && child_state(attempt->child) != CHILD_DONE)
    schedule->trouble =
        arena_printf(trial->arena, "the method `%s` %s", attempt->method->name, child_failure(attempt->child));
  if (event.kind == CHILD_ENDED)
    end_attempt(attempt);
  for (size_t i = 0; schedule->proved_by && i < schedule->count; i++)
    if (!schedule->attempts[i].method->finds_admitted)
      end_attempt(&schedule->attempts[i]);
}

/* Takes the glances, and lists the methods that go on. */
static Schedule begin(Trial *trial, const Method *const *methods) {
  Schedule schedule = {.trial = trial};
  const double start = child_processor_seconds(NULL);
  trial->verdict.kind = VERDICT_TESTED;
  trial->fuel = TRIAL_FIRST_FUEL;
  trial->admits_some = !trial->claim->assume && !trial->claim->flushes;
  trial->verdict.reason = model_build(trial->arena, trial->claim, &trial->model);
  const bool modelled = !trial->verdict.reason;
  for (Side side = 0; side < SIDE_COUNT; side++)
    trial->machines[side] = trial->model.flows[side] ? interpret_machine(trial->arena, &trial->model, side) : NULL;
  if (modelled)
    trial->machines[SIDE_HOST]->device = trial->machines[SIDE_DEVICE];
  trial->verdict.calls = trial->model.calls;
  for (const Method *const *method = methods; *method && !trial_is_decided(trial); method++)
    if ((*method)->glance && (modelled || (*method)->needs_no_model)) {
      (*method)->glance(trial);
      take_conclusion(&schedule, *method);
      publish(&schedule, true);
    }
  for (const Method *const *method = methods; *method && modelled && !trial_is_decided(trial); method++)
    if ((*method)->run && (!(*method)->applies || (*method)->applies(trial)))
      schedule.attempts[schedule.count++] = (Attempt){trial, *method, .child = NULL};
  trial->spent = child_processor_seconds(NULL) - start;
  return schedule;
}

void schedule_decide(Trial *trial, const Method *const *methods) {
  Schedule schedule = begin(trial, methods);
  while (!trial_is_decided(trial) && trial->spent < trial->timeout && share_out(&schedule))
    take_turn(&schedule);
  publish(&schedule, trial->spent >= trial->timeout);
  for (size_t i = 0; i < schedule.count; i++)
    end_attempt(&schedule.attempts[i]);
}
