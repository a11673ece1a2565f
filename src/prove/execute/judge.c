/* The rule of consistency.
 *
 * Where the host is undefined, never ends or returns poison, the device is free. Where the host throws, the device
 * throws. Where the host returns, the device returns the same bits, leaves the same memory, and uses only memory
 * that the host shows to be there: bytes that it uses too, or that lie between two such of one pointer.
 *
 * What only other threads or an optimiser could make of the device cannot be shown by a run. Such a Doubt stops a
 * proof, and refutes nothing.
 *
 * A proof is that no input makes `differs` or `unsure` true. So whatever cannot be shown to be right must set one of
 * them. */
#include "prove/execute/leap.h"
#include "prove/term/float_parts.h"

typedef struct {
  World *world;
  Summary *host, *device, *assume;
  Term *no;
  Term *wrong, *doubtful; /* given that both return */
  Term *distance;
  Term **doubts;
  Term *reads_early; /* both throw, but the device has read what may not be there */
} Judge;

static Term *is_undef(Term *undef) { return term_extract(undef, 1, 1); }
static Term *is_tainted(Term *undef) { return term_extract(undef, 0, 1); }

/* `apart` says that the bits differ. */
static void compare(Judge *judge, Term *when, ResultTerms host, ResultTerms device, Term *apart) {
  Term *bound = term_unless(when, host.poison);
  Term *exact = term_unless(bound, is_tainted(host.undef));
  Term *wrong = term_or(term_and(bound, device.poison), term_and(exact, term_or(apart, is_undef(device.undef))));
  judge->wrong = term_or(judge->wrong, wrong);
  /* What is made from `undef` may be poison for some choice of it, and `undef` does not allow that. */
  judge->doubtful =
      term_or(judge->doubtful, term_and(bound, term_unless(is_tainted(device.undef), is_undef(device.undef))));
  judge->doubtful =
      term_or(judge->doubtful, term_and(term_unless(bound, is_undef(host.undef)),
                                        term_or(term_and(is_tainted(host.undef), apart), is_tainted(device.undef))));
}

/* Floats in order, with both zeros at one place. */
static Term *rank(Term *real) {
  Term *middle = term_like(real, bits_sign(term_width(real)));
  Term *size = term_op(P_FABS, real, NULL);
  return term_ite(term_negative(real), term_sub(middle, size), term_add(middle, size));
}

static Term *ulps_between(Term *a, Term *b) {
  Term *gap = term_ite(term_ult(rank(a), rank(b)), term_sub(rank(b), rank(a)), term_sub(rank(a), rank(b)));
  return term_ite(term_or(term_is_nan(a), term_is_nan(b)), term_like(gap, 0), gap);
}

static void add_doubt(const Judge *judge, Doubt doubt, Term *when) {
  judge->doubts[doubt] = term_or(judge->doubts[doubt], when);
}

/* Whether two pointers into the caller's memory may come from one argument. Object 0 may come from any. */
static Term *has_origin_of(Term *a, Term *b) {
  return term_or(term_eq(a, b), term_or(term_equals(a, 0), term_equals(b, 0)));
}

static Term *own_object(Term *object) {
  return term_ite(term_below(object, FIRST_OWN_OBJECT), term_like(object, 0), object);
}

/* Two constants may be one and the same, and a pointer to a local is of no use. */
static Term *pointers_apart(Judge *judge, Term *when, Term *a, Term *b) {
  Term *objects = term_ne(own_object(a), own_object(b));
  judge->doubtful = term_or(judge->doubtful, term_and(when, objects));
  add_doubt(judge, DOUBT_ORIGIN, term_unless(when, term_or(objects, has_origin_of(a, b))));
  return objects;
}

static Term *results_apart(Judge *judge, Leaf leaf, ResultTerms host, Term *b) {
  const Claim *claim = judge->world->model->claim;
  Term *a = host.bits;
  if (leaf.kind == LEAF_INTEGER)
    return term_ne(a, b);
  Term *defined = term_not(term_or(host.poison, is_undef(host.undef)));
  if (leaf.kind == LEAF_POINTER)
    return term_unless(term_ne(term_extract(a, 0, ADDRESS_BITS), term_extract(b, 0, ADDRESS_BITS)),
                       pointers_apart(judge, defined, term_extract(a, ADDRESS_BITS, OBJECT_BITS),
                                      term_extract(b, ADDRESS_BITS, OBJECT_BITS)));
  a = circuit_from_stored(a, leaf_format(leaf));
  b = circuit_from_stored(b, leaf_format(leaf));
  if (!claim->has_ulp)
    return term_not(term_op(P_FSAME, a, b));
  Term *gap = ulps_between(a, b);
  gap = leaf.is_brain ? term_extract(gap, 1, leaf.width) : gap;
  Term *shown = leaf.width > 64 ? term_ite(term_below(gap, UINT64_MAX), gap, term_like(gap, UINT64_MAX)) : gap;
  Term *wide = term_resize(term_ite(defined, shown, term_like(gap, 0)), 64, false);
  judge->distance = term_ite(term_ult(judge->distance, wide), wide, judge->distance);
  Term *too_far = claim->ulp < bits_mask(leaf.width) ? term_ult(term_like(gap, claim->ulp), gap) : judge->no;
  return term_or(too_far, term_xor(term_is_nan(a), term_is_nan(b)));
}

/* ---- Memory ---- */

static Term *final_cell(const Judge *judge, const Summary *side, Term *address) {
  return summary_cell(judge->world, side, term_constant(address->owner, OBJECT_BITS, 0), address, NULL);
}

static ResultTerms parts_of(Term *cell) {
  return (ResultTerms){term_extract(cell, 0, 8), term_extract(cell, CELL_POISON, 1),
                       term_extract(cell, CELL_UNDEF, UNDEF_BITS)};
}

static Term *holds_nan(const Judge *judge, const Summary *side, const TouchTerms *touch) {
  Term *bits = NULL;
  for (unsigned i = 0; i < touch->size; i++) {
    Term *byte = parts_of(final_cell(judge, side, term_plus(touch->address, i))).bits;
    bits = bits ? term_concat(byte, bits) : byte;
  }
  return bits ? term_is_nan(circuit_from_stored(bits, touch->promise)) : judge->no;
}

static Term *covers(const TouchTerms *touch, Term *address) {
  return term_and(touch->when, term_below(term_sub(address, touch->address), touch->size));
}

static Term *overlaps(const TouchTerms *a, const TouchTerms *b) {
  return term_or(term_and(a->when, covers(b, a->address)), term_and(b->when, covers(a, b->address)));
}

typedef VEC(TouchTerms) Touches;

/* The floats that the host leaves in memory, for when both sides leave a NaN there. Only the host can say that some
 * bytes are a float: any others are an integer's, whatever the device stores them as. */
static Touches nans_left(const Judge *judge) {
  const TouchTerms *end = judge->host->touches.items + judge->host->touches.count;
  Touches nans = {0};
  EACH (touch, judge->host->touches) {
    if (touch->kind != TOUCH_WRITE_FLOAT)
      continue;
    TouchTerms both = *touch;
    both.when =
        term_and(touch->when, term_and(holds_nan(judge, judge->host, touch), holds_nan(judge, judge->device, touch)));
    for (const TouchTerms *later = touch + 1; later < end && !term_is(both.when, 0); later++)
      if (later->kind == TOUCH_WRITE)
        both.when = term_unless(both.when, overlaps(later, touch));
    EACH (store, judge->host->stores) /* the rounds that are leapt over may have written anywhere */
      if (store->era && (size_t)(touch - judge->host->touches.items) <
                            store->era->visits[SIDE_HOST][BEFORE_LEAP].so_far.touches.count)
        both.when = term_unless(both.when, store->when);
    if (!term_is(both.when, 0))
      PUSH(judge->world->terms->arena, nans, both);
  }
  return nans;
}

static void compare_memory(Judge *judge) {
  const Summary *const sides[] = {judge->host, judge->device};
  const Touches nans = nans_left(judge);
  for (size_t i = 0; i < COUNT(sides); i++)
    EACH (store, sides[i]->stores) {
      Term *when = term_and(store->when, term_below(store->object, FIRST_OWN_OBJECT));
      if (term_is(when, 0) || store->era)
        continue;
      Term *a = final_cell(judge, judge->host, store->address);
      Term *b = final_cell(judge, judge->device, store->address);
      Term *apart = term_ne(parts_of(a).bits, parts_of(b).bits);
      EACH (nan, nans)
        apart = term_unless(apart, covers(nan, store->address));
      apart = term_unless(apart, pointers_apart(judge, when, term_extract(a, CELL_OBJECT, OBJECT_BITS),
                                                term_extract(b, CELL_OBJECT, OBJECT_BITS)));
      compare(judge, when, parts_of(a), parts_of(b), apart);
    }
}

static bool uses_bytes(const TouchTerms *touch) { return touch_reads(touch->kind) || touch->kind == TOUCH_WRITE; }
static Term *end_of(const TouchTerms *touch) { return term_plus(touch->address, touch->size); }

/* It only says more of another touch. */
static bool is_remark(const TouchTerms *touch) {
  return touch->kind == TOUCH_WRITE_FLOAT || touch->kind == TOUCH_ALIASING;
}

static Term *contains(const Judge *judge, const TouchTerms *outer, const TouchTerms *inner) {
  if (outer->size < inner->size)
    return judge->no;
  return term_and(outer->when, term_below(term_sub(inner->address, outer->address), outer->size - inner->size + 1));
}

static Term *is_alike(const Judge *judge, const TouchTerms *a, const TouchTerms *b, bool by_origin) {
  return by_origin ? has_origin_of(a->object, b->object) : term_not(judge->no);
}

/* Whether the device makes the touch, and one of its bytes is in none of the host's of that kind and promise. */
static Term *goes_beyond_host(const Judge *judge, const TouchTerms *touch) {
  Touches known = {0};
  Term *beyond = touch->when;
  EACH (own, judge->host->touches)
    if (own->kind == touch->kind && own->promise == touch->promise && !term_is(beyond, 0)) {
      PUSH(judge->world->terms->arena, known, *own);
      beyond = term_unless(beyond, contains(judge, own, touch));
    }
  Term *each = term_not(judge->no);
  for (unsigned byte = 0; byte < touch->size && !term_is(beyond, 0) && !term_is(each, 0); byte++) {
    Term *covered = judge->no;
    EACH (own, known)
      covered = term_or(covered, covers(own, term_plus(touch->address, byte)));
    each = term_and(each, covered);
  }
  return term_unless(beyond, each);
}

/* An `inbounds` pointer of the host's vouches only for another such pointer, as it may be poison and unused.
 * `by_origin` asks that the host came to those bytes through the same argument. */
static Term *is_vouched_for(const Judge *judge, const TouchTerms *touch, bool by_origin) {
  const Summary *const witnesses[] = {judge->host, judge->assume};
  Term *exactly = judge->no;
  Term *from = judge->no;
  Term *to = judge->no;
  for (size_t i = 0; i < COUNT(witnesses) && witnesses[i]; i++)
    EACH (known, witnesses[i]->touches) {
      if (is_remark(known) || (known->kind == TOUCH_REACH && touch->kind != TOUCH_REACH))
        continue;
      exactly = term_or(exactly, term_and(is_alike(judge, known, touch, by_origin), contains(judge, known, touch)));
      if (term_is(term_unless(touch->when, exactly), 0))
        return term_not(judge->no);
      Term *adjoins = term_and(term_ule(known->address, end_of(touch)), term_ule(touch->address, end_of(known)));
      Term *related = term_and(
          known->when, term_and(term_eq(known->object, touch->object), term_or(term_nonzero(touch->object), adjoins)));
      from = term_or(from, term_and(related, term_ule(known->address, touch->address)));
      to = term_or(to, term_and(related, term_ule(end_of(touch), end_of(known))));
    }
  Term *between = term_and(from, to);
  if (touch->size > 16 && !term_is(touch->object, 0))
    return term_or(exactly, term_and(between, term_nonzero(touch->object)));
  /* A pointer that came from memory may be into any object, so then each byte must be one that the host uses. */
  Term *each = term_bool(judge->world->terms, touch->size > 0);
  for (unsigned byte = 0; byte < touch->size && !term_is(each, 0); byte++) {
    Term *used = judge->no;
    EACH (known, judge->host->touches)
      used = term_or(
          used, term_and(is_alike(judge, known, touch, by_origin), covers(known, term_plus(touch->address, byte))));
    each = term_and(each, used);
  }
  return term_or(term_or(exactly, each), term_and(between, term_nonzero(touch->object)));
}

/* What the device updates on its way to a throw is an effect, and may differ. What it merely reads, or promises
 * to be there, before it has checked is not. */
static Term *reads_early(const Judge *judge, const TouchTerms *touch, Term *strays) {
  Term *early = term_and(strays, term_and(judge->host->ends[END_THROWS], judge->device->ends[END_THROWS]));
  EACH (write, judge->device->touches)
    if (touch->kind == TOUCH_READ && write->kind == TOUCH_WRITE && !term_is(early, 0))
      early = term_unless(early, covers(write, touch->address));
  return early;
}

static void compare_footprints(Judge *judge, Judgement *judgement) {
  EACH (touch, judge->device->touches) {
    if (touch->kind == TOUCH_WRITE || touch->kind == TOUCH_ALIASING)
      add_doubt(judge, touch->kind == TOUCH_WRITE ? DOUBT_WRITE : DOUBT_ALIASING, goes_beyond_host(judge, touch));
    if (is_remark(touch))
      continue;
    Term *strays = term_unless(touch->when, is_vouched_for(judge, touch, touch->kind == TOUCH_REACH));
    if (touch->kind == TOUCH_REACH) {
      judge->doubtful = term_or(judge->doubtful, strays);
      continue;
    }
    if (uses_bytes(touch))
      add_doubt(judge, DOUBT_ORIGIN, term_unless(touch->when, is_vouched_for(judge, touch, true)));
    if (touch->kind == TOUCH_READ || touch->kind == TOUCH_PROMISE)
      judge->reads_early = term_or(judge->reads_early, reads_early(judge, touch, strays));
    judgement->stray_address = term_ite(judgement->strays, judgement->stray_address, touch->address);
    judgement->strays = term_or(judgement->strays, strays);
  }
}

static Term *breaks_noalias(const Judge *judge, Side side, const Summary *summary) {
  const Model *model = judge->world->model;
  Term *broken = judge->no;
  for (size_t param = 0; param < model->params.count; param++)
    EACH (a, summary->touches) {
      if (!model->flows[side]->noalias[param] || !uses_bytes(a) || term_is(term_equals(a->object, param + 1), 0))
        continue;
      EACH (b, summary->touches)
        if (uses_bytes(b) && (a->kind == TOUCH_WRITE || b->kind == TOUCH_WRITE)) {
          broken = term_or(broken, term_and(overlaps(a, b), term_unless(term_equals(a->object, param + 1),
                                                                        term_equals(b->object, param + 1))));
        }
    }
  return broken;
}

/* Touches that were leapt over cannot be paired with the others. But if the device uses each byte as the host does, and
 * makes no promise that the host does not, then it breaks `noalias` only where the host does. */
static Term *may_break_noalias(const Judge *judge) {
  const Model *model = judge->world->model;
  const bool *promised = model->flows[SIDE_DEVICE]->noalias;
  Term *may = judge->no;
  if (!judge->world->plan || !memchr(promised, true, model->params.count))
    return may;
  for (size_t param = 0; param < model->params.count; param++)
    if (promised[param] && !model->flows[SIDE_HOST]->noalias[param])
      may = term_not(judge->no);
  Term *unlike = judge->no;
  EACH (touch, judge->device->touches) {
    for (unsigned byte = 0; uses_bytes(touch) && byte < touch->size; byte++) {
      Term *alone = touch->when;
      EACH (own, judge->host->touches)
        if (own->kind == TOUCH_WRITE || (uses_bytes(own) && touch->kind != TOUCH_WRITE))
          alone = term_unless(
              alone, term_and(term_eq(own->object, touch->object), covers(own, term_plus(touch->address, byte))));
      unlike = term_or(unlike, term_or(alone, term_and(may, touch->when)));
    }
  }
  return unlike;
}

/* ---- Other threads ---- */

static Term *stands_for(const Judge *judge, const EventTerms *device, const EventTerms *host) {
  const Step *step = host->step;
  if (device->step->variant != step->variant || device->step->size != step->size)
    return judge->no;
  Term *same = term_and(device->when, term_eq(device->index, host->index));
  if (term_is(same, 0))
    return same;
  same = term_and(same, term_equals(term_unless(host->strength, device->strength), 0));
  if (step->variant != EVENT_RETURN)
    same = term_and(same, term_eq(device->address, host->address));
  return step->variant == EVENT_STORE ? term_and(same, term_eq(device->value, host->value)) : same;
}

/* The host is given the device's answer to a call, which is right only if all before it was the same. So while both
 * go on, their events must be alike, however they end. */
static void doubt_answers(const Judge *judge, const EventTerms *host, Term *unmatched) {
  EACH (device, judge->device->events)
    add_doubt(judge, DOUBT_CALL, term_and(unmatched, term_and(device->when, term_eq(device->index, host->index))));
}

/* A call that the host does not make may be undefined, even of a pure function. */
static void compare_calls(const Judge *judge) {
  EACH (device, judge->device->calls) {
    Term *unmatched = device->when;
    EACH (host, judge->host->calls)
      unmatched = term_unless(unmatched, term_and(host->when, call_stands_for(device, host, true)));
    add_doubt(judge, DOUBT_CALL, unmatched);
  }
}

/* Returning is the last event, so if the device has each of the host's, it has no others. */
static void compare_events(const Judge *judge) {
  EACH (host, judge->host->events) {
    Term *unmatched = host->when;
    EACH (device, judge->device->events)
      unmatched = term_unless(unmatched, stands_for(judge, device, host));
    add_doubt(judge, DOUBT_ORDER, unmatched);
    if (judge->world->model->has_effects)
      doubt_answers(judge, host, unmatched);
  }
}

/* ---- The rule ---- */

static Term *is_unknown(const Summary *side) { return term_or(side->ends[END_STUCK], side->ends[END_BEYOND]); }

static Term *host_is_free(const Judge *judge) {
  const Summary *host = judge->host;
  const size_t results = judge->world->model->results.count;
  Term *all_poison = results ? host->ends[END_RETURNS] : judge->no;
  for (size_t i = 0; i < results; i++)
    all_poison = term_and(all_poison, host->results[i].poison);
  return term_or(
      term_or(term_or(host->ends[END_UNDEFINED], host->ends[END_FOREVER]), all_poison),
      term_or(term_or(host->marks[MARK_FAULT], host->marks[MARK_EXCUSED]), breaks_noalias(judge, SIDE_HOST, host)));
}

static Judge judge_start(World *world, Summary *const sides[SIDE_COUNT], Judgement *judgement) {
  Term *no = term_bool(world->terms, false);
  Term *zero = term_constant(world->terms, 64, 0);
  *judgement = (Judgement){.admitted = term_not(no), .strays = no, .stray_address = zero};
  for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
    judgement->doubts[doubt] = no;
  return (Judge){world, sides[SIDE_HOST], sides[SIDE_DEVICE], sides[SIDE_ASSUME], no, no, no, zero, judgement->doubts,
                 no};
}

static Term *any_doubt(const Judge *judge) {
  Term *any = judge->doubtful;
  for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
    any = term_or(any, judge->doubts[doubt]);
  return any;
}

/* Unlike at the end, no NaN stands for another: it may yet be read as an integer. */
Term *summary_out_of_step(World *world, Summary *host, Summary *device, bool forgives_poison) {
  Judgement judgement;
  Summary *const sides[SIDE_COUNT] = {host, device};
  const Judge judge = judge_start(world, sides, &judgement);
  Term *unlike = judge.no;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    EACH (store, sides[side]->stores) {
      Term *when = term_and(store->when, term_below(store->object, FIRST_OWN_OBJECT));
      if (term_is(when, 0) || store->era)
        continue;
      Term *a = final_cell(&judge, host, store->address), *b = final_cell(&judge, device, store->address);
      Term *is_rich = term_nonzero(term_extract(b, CELL_UNDEF, CELL_BITS - CELL_UNDEF));
      unlike = term_or(
          unlike, term_and(when, term_or(is_rich,
                                         term_unless(term_ne(a, b), forgives_poison ? parts_of(a).poison : judge.no))));
    }
  compare_events(&judge);
  return term_or(unlike, any_doubt(&judge));
}

Term *summary_overreaches(World *world, Summary *const sides[SIDE_COUNT]) {
  Judgement judgement;
  Judge judge = judge_start(world, sides, &judgement);
  compare_footprints(&judge, &judgement);
  return term_or(term_or(judgement.strays, any_doubt(&judge)), may_break_noalias(&judge));
}

Judgement summary_judge(World *world, Summary *const sides[SIDE_COUNT]) {
  const Summary *host = sides[SIDE_HOST];
  const Summary *device = sides[SIDE_DEVICE];
  const Summary *assume = sides[SIDE_ASSUME];
  Judgement judgement;
  Judge judge = judge_start(world, sides, &judgement);
  Term *no = judge.no, *zero = judge.distance;
  if (assume) {
    Term *undefined =
        term_or(term_or(assume->ends[END_UNDEFINED], assume->marks[MARK_FAULT]), assume->results[0].poison);
    judgement.admitted = term_unless(term_and(assume->ends[END_RETURNS], assume->results[0].bits), undefined);
  }
  for (size_t i = 0; i < world->model->results.count; i++)
    compare(&judge, term_not(no), host->results[i], device->results[i],
            results_apart(&judge, world->model->results.items[i], host->results[i], device->results[i].bits));
  compare_memory(&judge);
  compare_footprints(&judge, &judgement);
  compare_events(&judge);
  compare_calls(&judge);
  judge.doubtful = term_or(any_doubt(&judge), may_break_noalias(&judge));
  Term *faults =
      term_or(term_or(device->marks[MARK_FAULT], judgement.strays), breaks_noalias(&judge, SIDE_DEVICE, device));
  Term *both_return = term_and(host->ends[END_RETURNS], device->ends[END_RETURNS]);
  Term *crossed = term_or(term_and(host->ends[END_RETURNS], device->ends[END_THROWS]),
                          term_and(host->ends[END_THROWS], device->ends[END_RETURNS]));
  Term *wrong = term_or(term_or(device->ends[END_UNDEFINED], device->ends[END_FOREVER]),
                        term_or(crossed, term_and(both_return, term_or(judge.wrong, faults))));
  wrong = term_or(wrong, judge.reads_early);
  /* On its way to a throw the device may write through the caller's pointers, which are taken to be good. But an
   * optimiser that can tell one to be null deletes the throw. */
  if (world->model->flows[SIDE_DEVICE]->sees_null)
    add_doubt(&judge, DOUBT_NULL, term_and(device->ends[END_THROWS], device->marks[MARK_FAULT]));
  Term *bound = judgement.binds = term_unless(judgement.admitted, host_is_free(&judge));
  Term *excused = term_or(is_unknown(host), term_or(host->marks[MARK_VAGUE], assume ? assume->marks[MARK_VAGUE] : no));
  judgement.differs = term_and(bound, term_unless(wrong, excused));
  Term *always_open = term_or(judgement.doubts[DOUBT_NULL], judgement.doubts[DOUBT_CALL]);
  Term *open = term_or(term_or(term_or(is_unknown(host), is_unknown(device)), always_open),
                       term_or(term_and(wrong, excused), term_and(both_return, judge.doubtful)));
  judgement.unsure = term_or(term_and(bound, open), assume ? is_unknown(assume) : no);
  if (world->model->claim->has_ulp)
    judgement.distance = term_ite(term_and(bound, both_return), judge.distance, zero);
  return judgement;
}
