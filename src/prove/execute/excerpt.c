#include "prove/execute/excerpt.h"

#include <stdlib.h>

/* Of each kind of place. Around each are the bytes of any float that it is part of. */
enum { MOST_PLACES = 4, MARGIN = 8 };

/* Bytes that are used through one object. */
typedef struct {
  unsigned object;
  uint64_t first, last;
} Span;

typedef VEC(Span) Spans;

static bool uses_bytes(const Touched *touch) { return touch_reads(touch->kind) || touch->kind == TOUCH_WRITE; }

static Span span_of(const Touched *touch) {
  return (Span){touch->object, touch->address, touch->address + touch->size - (touch->size > 0)};
}

static int by_start(const void *a, const void *b) {
  const Span *x = a, *y = b;
  return x->object != y->object ? (x->object > y->object) - (x->object < y->object)
                                : (x->first > y->first) - (x->first < y->first);
}

static bool join(Span *span, Span next) {
  if (span->object != next.object || next.first < span->first ||
      (next.first > span->last && next.first != span->last + 1))
    return false;
  span->last = next.last > span->last ? next.last : span->last;
  return true;
}

/* Sorted, and as few as they can be. Most runs go up through memory, and leave little to sort. */
static Spans spans_of(Arena *arena, const Machine *machine, bool only_writes) {
  Spans spans = {0};
  size_t latest[FIRST_OWN_OBJECT] = {0};
  EACH (touch, machine->touches) {
    size_t *number = &latest[touch->object];
    if ((only_writes ? touch->kind != TOUCH_WRITE : !uses_bytes(touch)) ||
        (*number && join(&spans.items[*number - 1], span_of(touch))))
      continue;
    PUSH(arena, spans, span_of(touch));
    *number = spans.count;
  }
  if (spans.count)
    qsort(spans.items, spans.count, sizeof(Span), by_start);
  size_t kept = 0;
  EACH (span, spans)
    if (!kept || !join(&spans.items[kept - 1], *span))
      spans.items[kept++] = *span;
  spans.count = kept;
  return spans;
}

static int by_overlap(const void *a, const void *b) {
  const Span *x = a, *y = b;
  return x->object == y->object && x->first <= y->last && y->first <= x->last ? 0 : by_start(a, b);
}

static const Span *overlapping(Spans spans, Span span) {
  return spans.count ? bsearch(&span, spans.items, spans.count, sizeof(Span), by_overlap) : NULL;
}

static void add_place(Arena *arena, Spans *places, size_t most, uint64_t address) {
  if (places->count < most)
    PUSH(arena, *places,
         {0, address < MARGIN ? 0 : address - MARGIN, address > ~(uint64_t)MARGIN ? address : address + MARGIN});
}

static bool is_near(Spans places, Span span) {
  EACH (place, places)
    if (place->first <= span.last && span.first <= place->last)
      return true;
  return false;
}

static void find_differences(Arena *arena, Machine *const *machines, const Input *input, Spans *places) {
  const size_t most = places->count + MOST_PLACES;
  for (Side side = 0; side < SIDE_ASSUME; side++)
    EACH (store, machines[side]->stores) {
      const uint32_t other = interpret_final_cell(machines[!side], input, store->address);
      const uint32_t hosts = side == SIDE_HOST ? store->cell : other;
      if (other != store->cell && !(hosts >> CELL_POISON & 1) &&
          !is_near(*places, (Span){0, store->address, store->address}))
        add_place(arena, places, most, store->address);
    }
}

static void find_strays(Arena *arena, Spans hosts, Spans devices, Spans *places) {
  const size_t most = places->count + MOST_PLACES;
  EACH (span, devices) {
    const Span *known = overlapping(hosts, *span);
    if (!known || span->first < known->first)
      add_place(arena, places, most, span->first);
    if (known && span->last > known->last)
      add_place(arena, places, most, span->last);
  }
}

/* Bytes that are written, and used both through a `noalias` parameter and otherwise. */
static void find_aliasing(Arena *arena, const Machine *machine, Spans used, Spans *places) {
  const size_t most = places->count + 1, params = machine->model->params.count;
  const bool *noalias = machine->flow->noalias;
  const Spans written = memchr(noalias, true, params) ? spans_of(arena, machine, true) : (Spans){0};
  EACH (span, written)
    for (unsigned object = 0; object <= params; object++) {
      const bool matters = (object && noalias[object - 1]) || (span->object && noalias[span->object - 1]);
      const Span *other =
          object != span->object && matters ? overlapping(used, (Span){object, span->first, span->last}) : NULL;
      if (other)
        add_place(arena, places, most, other->first > span->first ? other->first : span->first);
    }
}

static Machine excerpt_of(Arena *arena, const Machine *machine, Spans places, Spans vouching) {
  Machine excerpt = *machine;
  excerpt.stores.count = excerpt.stores.capacity = excerpt.touches.count = excerpt.touches.capacity = 0;
  excerpt.stores.items = NULL;
  excerpt.touches.items = NULL;
  EACH (store, machine->stores)
    if (is_near(places, (Span){0, store->address, store->address}))
      PUSH(arena, excerpt.stores, *store);
  EACH (touch, machine->touches) {
    bool is_kept = is_near(places, span_of(touch)) || is_near(vouching, span_of(touch));
    for (size_t i = 0; is_kept && i < excerpt.touches.count; i++) {
      const Touched *old = &excerpt.touches.items[i];
      is_kept = old->address != touch->address || old->object != touch->object || old->size != touch->size ||
                old->kind != touch->kind || old->promise != touch->promise;
    }
    if (is_kept)
      PUSH(arena, excerpt.touches, *touch);
  }
  return excerpt;
}

void excerpt_runs(Arena *arena, Machine *const *machines, const Input *input, Machine excerpts[SIDE_ASSUME]) {
  const Spans used[] = {spans_of(arena, machines[SIDE_HOST], false), spans_of(arena, machines[SIDE_DEVICE], false)};
  Spans places = {0}, vouching = {0};
  find_differences(arena, machines, input, &places);
  find_strays(arena, used[SIDE_HOST], used[SIDE_DEVICE], &places);
  for (Side side = 0; side < SIDE_ASSUME; side++)
    find_aliasing(arena, machines[side], used[side], &places);
  excerpts[SIDE_DEVICE] = excerpt_of(arena, machines[SIDE_DEVICE], places, vouching);
  EACH (touch, excerpts[SIDE_DEVICE].touches)
    PUSH(arena, vouching, span_of(touch));
  /* The host's lowest and highest touches through each object vouch for all that lies between. */
  const Spans hosts = used[SIDE_HOST];
  for (size_t i = 0; places.count && i < hosts.count; i++) {
    if (!i || hosts.items[i - 1].object != hosts.items[i].object)
      PUSH(arena, vouching, {0, hosts.items[i].first, hosts.items[i].first});
    if (i + 1 == hosts.count || hosts.items[i + 1].object != hosts.items[i].object)
      PUSH(arena, vouching, {0, hosts.items[i].last, hosts.items[i].last});
  }
  EACH (touch, machines[SIDE_HOST]->touches)
    if (touch->kind == TOUCH_PROMISE && places.count && vouching.count < FIRST_OWN_OBJECT)
      PUSH(arena, vouching, span_of(touch));
  excerpts[SIDE_HOST] = excerpt_of(arena, machines[SIDE_HOST], places, vouching);
}
