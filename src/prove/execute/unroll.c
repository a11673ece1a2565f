/* Runs a flow on terms, for every input at once. Blocks are visited in order and a loop once for each pass; the paths
 * that arrive at a block are merged. What has not left a loop after its last pass ends as END_BEYOND.
 *
 * A path's condition is a chain. Values are merged on the part of it that tells the paths apart, so that a branch
 * gives the same term wherever it stands, and the same as a `select`. */
#include "prove/execute/leap.h"
#include "prove/execute/unroller.h"

enum { MOST_TERMS = 400000 };

static const Path *extend(const Unroller *u, const Path *path, Term *step) {
  if (term_is(step, 1))
    return path;
  const Path longer = {path, step, term_and(path->whole, step), path->length + 1};
  return arena_copy(u->arena, &longer, sizeof longer);
}

Arrival unroll_restrict(const Unroller *u, Arrival arrival, Term *condition) {
  arrival.path = arrival.path ? extend(u, arrival.path, condition) : NULL;
  return arrival.path && !term_is(arrival.path->whole, 0) ? arrival : (Arrival){0};
}

/* The condition of either path tells them apart. */
Arrival unroll_merge(const Unroller *u, size_t block, Arrival a, Arrival b) {
  if (!a.path || !b.path)
    return a.path ? a : b;
  const size_t count = u->flow->blocks.items[block].live.count;
  Term *only[] = {term_bool(u->world->terms, true), term_bool(u->world->terms, true)};
  const Path *paths[] = {a.path, b.path};
  while (paths[0] != paths[1]) {
    const size_t longer = paths[1]->length > paths[0]->length;
    only[longer] = term_and(paths[longer]->step, only[longer]);
    paths[longer] = paths[longer]->before;
  }
  Arrival both = {extend(u, paths[0], term_or(only[0], only[1])), NEW_ARRAY(u->arena, Term *, count), NULL};
  const bool by_second = b.path->length < a.path->length;
  const Arrival first = by_second ? b : a, second = by_second ? a : b;
  for (size_t i = 0; i < count; i++)
    both.values[i] = term_ite(only[by_second], first.values[i], second.values[i]);
  both.progress = a.progress ? term_ite(only[by_second], first.progress, second.progress) : NULL;
  return both;
}

/* Takes all that waits at a block. Its path is NULL if there is nothing. */
static Arrival gather(const Unroller *u, size_t block) {
  Arrivals *arrivals = &u->arrivals[block];
  Arrival all = {0};
  while (arrivals->count)
    all = unroll_merge(u, block, arrivals->items[--arrivals->count], all);
  return all;
}

static Term *value_of(const Unroller *u, Register reg) {
  const RegisterInfo *info = &u->flow->registers.items[reg];
  if (!u->registers[reg])
    u->registers[reg] = term_constant(u->world->terms, info->width, info->value);
  return u->registers[reg];
}

static void send(const Unroller *u, size_t block, Term *condition) {
  const FlowBlock *target = &u->flow->blocks.items[block];
  const Arrival arrival = {extend(u, u->path, condition), NEW_ARRAY(u->arena, Term *, target->live.count), u->progress};
  if (term_is(arrival.path->whole, 0))
    return;
  for (size_t i = 0; i < target->live.count; i++)
    arrival.values[i] = value_of(u, target->live.items[i]);
  PUSH(u->arena, u->arrivals[block], arrival);
}

static void add_to(Term **all, Term *more) { *all = term_or(*all, more); }

static void stop(Unroller *u, End end, Term *condition) {
  add_to(&u->summary->ends[end], term_and(u->path->whole, condition));
  for (size_t i = 0; end == END_RETURNS && i < u->flow->results.count; i++) {
    const ResultRegisters *result = &u->flow->results.items[i];
    u->summary->results[i] =
        (ResultTerms){value_of(u, result->bits), value_of(u, result->poison), value_of(u, result->undef)};
  }
  /* Nothing after undefined behaviour matters, so the path need not exclude it, and stays simpler. Whether a round is
   * made must not hang on what happens to fold. */
  if (end != END_UNDEFINED || (term_is(condition, 1) && !u->is_in_cut))
    u->path = extend(u, u->path, term_not(condition));
}

/* What the host chooses before a leap of its own must be the same for each round, so only the leaps that it has made
 * too may bear on it. */
static bool may_copy(const Unroller *u, const ChoiceTerms *choice, const ChoiceTerms *own) {
  for (size_t i = 0; choice->leaps > u->shared_leaps && i < u->world->plan->cuts.count; i++)
    if (u->world->plan->cuts.items[i].heads[SIDE_HOST])
      return false;
  return choice->step->note == own->step->note && term_width(choice->value) == term_width(own->value);
}

static Term *is_alike(const ChoiceTerms *choice, const ChoiceTerms *own) {
  Term *alike = choice->when;
  for (size_t i = 0; i < 2; i++)
    if (term_width(choice->about[i]) == term_width(own->about[i]))
      alike = term_and(alike, term_eq(choice->about[i], own->about[i]));
  return alike;
}

/* A round must choose alike whether it is the first after a leap or the second. So it copies only from the device's own
 * round, or from what follows that where the device has left its loop, and goes by no position. */
static Term *copy_in_round(const Unroller *u, const ChoiceTerms *own) {
  Term *value = own->value;
  const Visit *visits = &u->stretch->visits[SIDE_DEVICE][AFTER_LEAP + u->round];
  for (size_t i = visits[0].so_far.choices.count; u->stretch->ranks[SIDE_DEVICE] && i < u->device->choices.count; i++) {
    const ChoiceTerms *choice = &u->device->choices.items[i];
    if (!may_copy(u, choice, own))
      continue;
    Term *alike = is_alike(choice, own);
    value =
        term_ite(i < visits[1].so_far.choices.count ? alike : term_unless(alike, visits[1].when), choice->value, value);
  }
  return value;
}

/* The host makes the choice that the device makes about the same thing, if there is one. Any value is sound for a free
 * choice, since the host may take whichever suits the claim. Latitude that the device does not share stays a variable,
 * so the claim must hold for all of it. */
static Term *copy_choice(const Unroller *u, const ChoiceTerms *own) {
  const unsigned width = u->flow->registers.items[own->step->out].width;
  Term *value = own->step->variant == CHOICE_FREE ? term_constant(u->world->terms, width, 0) : own->value;
  size_t earlier = 0;
  EACH (choice, u->summary->choices)
    earlier += choice->step->note == own->step->note && term_width(choice->value) == width;
  Term *preferred = NULL;
  size_t seen = 0;
  for (int pass = 0; pass < 2; pass++)
    EACH (choice, u->device->choices) {
      if (!may_copy(u, choice, own))
        continue;
      if (pass == 0 && seen++ == earlier)
        preferred = choice->value;
      if (pass == 0 || choice->value == preferred)
        value = term_ite(is_alike(choice, own), choice->value, value);
    }
  return value;
}

static Term *choose(const Unroller *u, const Step *step, Term *const *in) {
  Terms *terms = u->world->terms;
  const unsigned width = u->flow->registers.items[step->out].width;
  ChoiceTerms choice = {term_and(u->path->whole, in[0]), NULL, {in[1], in[2]}, step, u->leaps};
  if (term_is(choice.when, 0))
    return term_constant(terms, width, 0);
  /* A round that is leapt over and the same round that is not must choose alike, so the host then copies nothing. */
  if (u->side == SIDE_HOST && step->variant == CHOICE_FREE && u->is_in_cut)
    return term_constant(terms, width, 0);
  choice.value = term_variable(terms, width);
  if (u->device && step->variant == CHOICE_FREE && u->world->leaves_choices_open)
    PUSH(u->arena, u->world->free_choices, choice.value);
  else if (u->device)
    choice.value = (u->stretch ? copy_in_round : copy_choice)(u, &choice);
  PUSH(u->arena, u->summary->choices, choice);
  return term_ite(in[0], choice.value, term_like(choice.value, 0));
}

static void note_touch(Unroller *u, const Step *step, Term *object, Term *address) {
  Term *outside = term_below(object, FIRST_OWN_OBJECT);
  if (term_is(outside, 0))
    return;
  PUSH(u->arena, u->summary->touches,
       (TouchTerms){term_and(u->path->whole, outside), object, address, step->size, step->variant, step->promise});
  if (u->progress && (step->variant == TOUCH_WRITE || touch_reads(step->variant)))
    u->progress = term_plus(u->progress, (Bits)step->size << (step->variant == TOUCH_WRITE ? PROGRESS_BITS : 0));
}

static void take_step(Unroller *u, const Step *step) {
  Term *in[] = {value_of(u, step->in[0]), value_of(u, step->in[1]), value_of(u, step->in[2])};
  Summary *summary = u->summary;
  Term **out = &u->registers[step->out];
  const unsigned operands = prim_operands(step->prim.op);
  switch (step->kind) {
  case STEP_COMPUTE:
    *out = term_make(step->prim, in[0], operands > 1 ? in[1] : NULL, operands > 2 ? in[2] : NULL);
    break;
  case STEP_MOVE:
    *out = in[0];
    break;
  case STEP_STOP:
    stop(u, step->variant, in[0]);
    break;
  case STEP_MARK:
    add_to(&summary->marks[step->variant], term_and(u->path->whole, in[0]));
    if (step->variant == MARK_MISLED)
      PUSH(u->arena, summary->hints, {step, term_and(u->path->whole, in[0])});
    break;
  case STEP_CHOOSE:
    *out = choose(u, step, in);
    break;
  case STEP_LOAD:
    *out = summary_cell(u->world, summary, in[0], in[1], u->path);
    break;
  case STEP_STORE:
    PUSH(u->arena, summary->stores, (StoreTerms){u->path->whole, in[0], in[1], in[2], NULL});
    break;
  case STEP_CLEAR:
    PUSH(u->arena, summary->stores,
         (StoreTerms){u->path->whole, in[0], NULL, term_constant(in[0]->owner, CELL_BITS, UNDEF_WHOLLY << CELL_UNDEF),
                      NULL});
    break;
  case STEP_TOUCH:
    note_touch(u, step, in[0], in[1]);
    break;
  case STEP_PASS:
    PUSH(u->arena, u->passed, {in[0], in[1]});
    break;
  case STEP_ASK:
    *out = calls_ask(u, step);
    break;
  case STEP_EVENT: {
    Term *read = events_note(u, step, in);
    *out = read ? read : *out;
  } break;
  }
}

static void run_block(Unroller *u, size_t index, Arrival arrival) {
  const FlowBlock *block = &u->flow->blocks.items[index];
  if (!arrival.path)
    return;
  u->path = arrival.path;
  u->progress = arrival.progress;
  if (u->summary->reaches)
    add_to(&u->summary->reaches[index], u->path->whole);
  for (size_t i = 0; i < block->live.count; i++)
    u->registers[block->live.items[i]] = arrival.values[i];
  EACH (step, block->steps) {
    const bool is_within_call = u->passed.count || (step->kind == STEP_ASK && step->variant);
    if (u->world->terms->count > u->most_terms && !is_within_call)
      stop(u, END_BEYOND, term_bool(u->world->terms, true));
    else
      take_step(u, step);
    if (term_is(u->path->whole, 0))
      return;
  }
  Term *condition = block->successors == 2 ? value_of(u, block->condition) : term_bool(u->world->terms, true);
  if (u->world->plan && !term_is_constant(condition))
    PUSH(u->arena, u->world->plan->branches, {u->path->whole, condition});
  if (block->successors)
    send(u, block->next[0], condition);
  if (block->successors == 2)
    send(u, block->next[1], term_not(condition));
}

static void run_range(Unroller *u, size_t first, size_t end);

static size_t count_effects(const Summary *summary) {
  return summary->stores.count + summary->choices.count + summary->events.count;
}

Arrival unroll_pass(Unroller *u, size_t head, Arrival arrival) {
  run_block(u, head, arrival);
  run_range(u, head + 1, u->flow->blocks.items[head].loop_end);
  return gather(u, head);
}

/* A last pass that changes nothing would be repeated for ever. */
static void run_loop(Unroller *u, size_t head) {
  const FlowBlock *block = &u->flow->blocks.items[head];
  Arrival arrival = gather(u, head);
  if (u->world->plan && u->world->plan->leap(u, head, &arrival)) {
    if (arrival.path)
      add_to(&u->summary->ends[END_BEYOND], arrival.path->whole);
    return;
  }
  for (size_t pass = 1;; pass++) {
    const Arrival before = arrival;
    const size_t effects = count_effects(u->summary);
    const size_t hints = u->summary->hints.count;
    arrival = unroll_pass(u, head, arrival);
    if (u->is_in_cut) /* the hints of a loop within say nothing of a round */
      u->summary->hints.count = hints;
    if (!arrival.path)
      return;
    Term *same =
        before.path && effects == count_effects(u->summary) ? before.path->whole : term_bool(u->world->terms, false);
    for (size_t i = 0; pass >= u->bounds[head] && !term_is(same, 0) && i < block->live.count; i++)
      same = term_and(same, term_eq(before.values[i], arrival.values[i]));
    if (pass >= u->bounds[head]) {
      add_to(&u->summary->ends[END_FOREVER], term_and(arrival.path->whole, same));
      add_to(&u->summary->ends[END_BEYOND], term_unless(arrival.path->whole, same));
      return;
    }
  }
}

static void run_range(Unroller *u, size_t first, size_t end) {
  for (size_t at = first; at < end;) {
    const size_t loop_end = u->flow->blocks.items[at].loop_end;
    if (loop_end)
      run_loop(u, at);
    else
      run_block(u, at, gather(u, at));
    at = loop_end ? loop_end : at + 1;
  }
}

Summary *summary_unroll(World *world, Side side, const size_t *bounds, const Summary *device) {
  Arena *arena = world->terms->arena;
  const Flow *flow = world->model->flows[side];
  Unroller u = {world,
                arena,
                side,
                flow,
                bounds,
                device,
                summary_blank(world, flow),
                .most_terms = world->terms->count + MOST_TERMS};
  u.events = u.calls = term_constant(world->terms, EVENT_INDEX_BITS, 0);
  u.looked = term_bool(world->terms, false);
  u.progress = world->plan ? term_constant(world->terms, 2 * PROGRESS_BITS, 0) : NULL;
  u.summary->reaches = world->notes_reaches ? NEW_ARRAY(arena, Term *, flow->blocks.count) : NULL;
  for (size_t i = 0; u.summary->reaches && i < flow->blocks.count; i++)
    u.summary->reaches[i] = term_bool(world->terms, false);
  u.arrivals = NEW_ARRAY(arena, Arrivals, flow->blocks.count);
  u.registers = NEW_ARRAY(arena, Term *, flow->registers.count);
  Term *always = term_bool(world->terms, true);
  u.path = &(Path){NULL, always, always, 0};
  for (size_t i = 0; flow->params[i]; i++)
    u.registers[flow->params[i]] = world->params[i];
  send(&u, 0, always);
  run_range(&u, 0, flow->blocks.count);
  if (side == SIDE_DEVICE && flow->has_loops)
    summary_drop_attempts(world->terms, u.summary);
  return u.summary;
}
