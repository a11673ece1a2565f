/* The method that lets another thread store to what the host uses atomically, before each of the device's accesses in
 * turn. That shows an update that is lost, or a value that is torn. It shows nothing of memory orders.
 *
 * It can only refute. */
#include "prove/execute/sample.h"
#include "prove/methods/methods.h"

enum { SAMPLES = 24, MOST_PLACES = 4, MOST_ACCESSES = 12 };

typedef VEC(Intrusion) Intrusions;

static Intrusions places_of(Arena *arena, const Machine *host) {
  Intrusions places = {0};
  EACH (event, host->events) {
    const Intrusion place = {(uint64_t)event->address, .size = event->step->size / 8};
    bool is_new = place.size && place.size <= sizeof place.value && event->strength & STRENGTH_SAFE;
    EACH (old, places)
      is_new &= old->address != place.address;
    if (is_new && places.count < MOST_PLACES)
      PUSH(arena, places, place);
  }
  return places;
}

/* A sum would tell apart NaNs that count as one. */
static bool stores_floats(const Machine *host) {
  EACH (touch, host->touches)
    if (touch->kind == TOUCH_WRITE_FLOAT)
      return true;
  return false;
}

static void interleave(Trial *trial) {
  Sampler sampler = sample_start(trial->arena, &trial->model, 4);
  for (size_t sample = 0; trial->model.is_concurrent && sample < SAMPLES; sample++) {
    Input input = *sample_next(&sampler);
    input.seed = sample % 2 ? input.seed : 0;
    if (compare_input(trial, &input).kind == FINDING_EXCLUDED || trial->machines[SIDE_DEVICE]->end != END_RETURNS)
      continue;
    const size_t accesses = trial->machines[SIDE_DEVICE]->accesses;
    const Intrusions places = places_of(trial->arena, trial->machines[SIDE_HOST]);
    EACH (place, places)
      for (size_t before = 1; before < accesses && before < MOST_ACCESSES; before++) {
        input.intrusion = *place;
        input.intrusion.before = before;
        input.intrusion.adds = sample % 3 == 2 && !stores_floats(trial->machines[SIDE_HOST]);
        input.intrusion.value =
            (sample < SAMPLES / 4 ? sample + 1 : sample_random(&sampler)) & (uint64_t)bits_mask(8 * place->size);
        if (compare_input(trial, &input).kind == FINDING_DIFFERS && trial_try(trial, &input) == FINDING_DIFFERS)
          return;
      }
  }
}

const Method METHOD_INTERLEAVING = {"interleaving", .glance = interleave};
