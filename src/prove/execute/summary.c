/* Memory as terms, and a finished run as a summary. A load is a chain of cases over the stores before it. The first
 * contents of the caller's memory are a variable for each read, made to agree where two addresses do, so that no
 * method needs a theory of arrays. */
#include "prove/execute/leap.h"

Summary *summary_blank(World *world, const Flow *flow) {
  Terms *terms = world->terms;
  Summary *summary = NEW(terms->arena, Summary);
  Term *no = term_bool(terms, false);
  for (size_t i = 0; i < END_COUNT; i++)
    summary->ends[i] = no;
  for (size_t i = 0; i < MARK_COUNT; i++)
    summary->marks[i] = no;
  summary->results = NEW_ARRAY(terms->arena, ResultTerms, flow->results.count);
  for (size_t i = 0; i < flow->results.count; i++)
    summary->results[i] =
        (ResultTerms){term_constant(terms, flow->registers.items[flow->results.items[i].bits].width, 0), no,
                      term_constant(terms, UNDEF_BITS, 0)};
  return summary;
}

/* After a leap a byte has a bit above it, for poison. */
static Term *first_byte(World *world, const Stretch *era, Term *address) {
  Terms *terms = world->terms;
  if (world->input)
    return term_constant(terms, 8, interpret_initial_byte(world->input, (uint64_t)address->ones));
  size_t index = 0;
  while (index < world->reads.count &&
         (world->reads.items[index].address != address || world->reads.items[index].era != era))
    index++;
  if (index == world->reads.count)
    PUSH(terms->arena, world->reads, (MemoryRead){address, term_variable(terms, era ? 9 : 8), era});
  Term *value = world->reads.items[index].value;
  while (index-- > 0)
    if (world->reads.items[index].era == era)
      value = term_ite(term_eq(address, world->reads.items[index].address), world->reads.items[index].value, value);
  return value;
}

static Term *cell_after_leap(World *world, const Stretch *era, Term *address) {
  Term *byte = first_byte(world, era, address);
  Term *poison = term_and(term_extract(byte, CELL_POISON, 1), era->soiled);
  return term_concat(term_constant(world->terms, CELL_BITS - CELL_UNDEF, 0),
                     term_concat(poison, term_extract(byte, 0, 8)));
}

/* A tree of cases on the bits of the offset, of which those below `bit` are still to be told. */
static Term *look_up(const World *world, unsigned object, Term *offset, uint64_t first, unsigned bit) {
  if (!bit)
    return term_constant(world->terms, CELL_BITS, model_initial_cell(world->model, object, first));
  Term *upper = term_extract(offset, bit - 1, 1);
  const uint64_t middle = first + ((uint64_t)1 << (bit - 1));
  if (term_is_constant(upper))
    return look_up(world, object, offset, term_is(upper, 1) ? middle : first, bit - 1);
  Term *low = look_up(world, object, offset, first, bit - 1);
  const bool exists = middle < world->model->objects.items[object - FIRST_OWN_OBJECT].size;
  return exists ? term_ite(upper, look_up(world, object, offset, middle, bit - 1), low) : low;
}

/* An access outside an object is undefined, so what it reads here does not matter. */
static Term *first_cell(World *world, Term *object, Term *address) {
  Term *outside = term_below(object, FIRST_OWN_OBJECT);
  Term *cell = term_constant(world->terms, CELL_BITS, 0);
  const unsigned header = (unsigned)object->ones & HEADER;
  if (!header)
    cell = term_like(cell, UNDEF_WHOLLY << CELL_UNDEF);
  for (size_t i = 0; !term_is(outside, 1) && i < world->model->objects.count; i++) {
    const MemoryObject *known = &world->model->objects.items[i];
    const unsigned number = (unsigned)i + FIRST_OWN_OBJECT;
    Term *is_it = known->cells ? term_equals(object, number | header) : term_bool(world->terms, false);
    if (!term_is(is_it, 0))
      cell = term_ite(
          is_it, header ? term_like(cell, known->header) : look_up(world, number, address, 0, bits_length(known->size)),
          cell);
  }
  if (term_is(outside, 0))
    return cell;
  return term_ite(outside, term_concat(term_constant(world->terms, CELL_BITS - 8, 0), first_byte(world, NULL, address)),
                  cell);
}

static bool implies(const Path *path, const Term *condition) {
  while (path && path->whole != condition)
    path = path->before;
  return path;
}

static Term *hits(const StoreTerms *store, Term *object, Term *address, const Path *path) {
  const bool elsewhere =
      store->address && store->address != address && term_is_constant(address) && term_is_constant(store->address);
  if (elsewhere)
    return NULL;
  Term *hit = term_or(term_eq(object, store->object),
                      term_and(term_below(object, FIRST_OWN_OBJECT), term_below(store->object, FIRST_OWN_OBJECT)));
  if (store->address && !term_is(hit, 0))
    hit = term_and(hit, term_eq(address, store->address));
  if (!term_is(hit, 0) && !implies(path, store->when))
    hit = term_and(hit, store->when);
  return term_is(hit, 0) ? NULL : hit;
}

Term *summary_cell(World *world, const Summary *summary, Term *object, Term *address, const Path *path) {
  TermList cases = {0};
  Term *cell = NULL;
  for (size_t i = summary->stores.count; !cell && i-- > 0;) {
    const StoreTerms *store = &summary->stores.items[i];
    Term *hit = hits(store, object, address, path);
    Term *stored = hit && store->era ? cell_after_leap(world, store->era, address) : store->cell;
    if (hit && term_is(hit, 1)) {
      cell = stored;
    } else if (hit) {
      PUSH(world->terms->arena, cases, stored);
      PUSH(world->terms->arena, cases, hit);
    }
  }
  cell = cell ? cell : first_cell(world, object, address);
  for (; cases.count; cases.count -= 2)
    cell = term_ite(cases.items[cases.count - 1], cases.items[cases.count - 2], cell);
  return cell;
}

Summary *summary_of_run(World *world, const Machine *machine) {
  Terms *terms = world->terms;
  Summary *summary = summary_blank(world, machine->flow);
  Term *yes = term_bool(terms, true);
  summary->ends[machine->end] = yes;
  for (size_t i = 0; i < MARK_COUNT; i++)
    summary->marks[i] = term_bool(terms, machine->marks[i]);
  for (size_t i = 0; machine->end == END_RETURNS && i < machine->flow->results.count; i++) {
    const ResultLeaf *leaf = &machine->results[i];
    ResultTerms *result = &summary->results[i];
    *result = (ResultTerms){term_like(result->bits, leaf->bits), term_like(result->poison, leaf->poison),
                            term_like(result->undef, leaf->undef)};
  }
  EACH (store, machine->stores)
    PUSH(terms->arena, summary->stores,
         (StoreTerms){yes, term_constant(terms, OBJECT_BITS, 0), term_constant(terms, ADDRESS_BITS, store->address),
                      term_constant(terms, CELL_BITS, store->cell), NULL});
  EACH (touch, machine->touches)
    PUSH(terms->arena, summary->touches,
         (TouchTerms){yes, term_constant(terms, OBJECT_BITS, touch->object),
                      term_constant(terms, ADDRESS_BITS, touch->address), touch->size, touch->kind, touch->promise});
  for (size_t i = 0; i < machine->events.count; i++) {
    const Event event = machine->events.items[i];
    PUSH(terms->arena, summary->events,
         {event.step, yes, term_constant(terms, EVENT_INDEX_BITS, i),
          term_constant(terms, STRENGTH_BITS, event.strength), term_constant(terms, ADDRESS_BITS, event.address),
          term_constant(terms, WIDEST, event.value), yes, NULL, 0});
  }
  size_t effects = 0;
  EACH (call, machine->calls) {
    CallTerms made = {call->step, yes,
                      .index = term_constant(terms, EVENT_INDEX_BITS, call->step->is_pure ? 0 : effects++)};
    for (size_t i = call->first; i < call->end; i++) {
      const Passed passed = machine->passed.items[i];
      PUSH(terms->arena, made.args, {term_constant(terms, passed.width, passed.bits), term_bool(terms, passed.poison)});
    }
    PUSH(terms->arena, summary->calls, made);
  }
  if (model_has_loops(world->model))
    summary_drop_attempts(terms, summary);
  return summary;
}
