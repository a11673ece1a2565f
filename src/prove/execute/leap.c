#include "prove/execute/leap.h"
#include "prove/execute/unroller.h"

/* The passes in which a follower may catch up with what its leader has done before its loop. */
enum { MOST_CATCHING_UP = 16 };

typedef struct {
  Unroller *u;
  Plan *plan;
  size_t head;
  Arrival arrival;
} Loop;

static Term *truth(const Loop *loop, bool value) { return term_bool(loop->u->world->terms, value); }

/* The parts of a value that change apart: a pointer mostly keeps its object. */
static TermList parts_of(Arena *arena, Term *value) {
  TermList parts = {0};
  if (term_width(value) == POINTER_BITS)
    PUSH(arena, parts, term_extract(value, ADDRESS_BITS, OBJECT_BITS));
  PUSH(arena, parts, parts.count ? term_extract(value, 0, ADDRESS_BITS) : value);
  return parts;
}

static void visit(const Loop *loop, Stretch *stretch, size_t which) {
  const Unroller *u = loop->u;
  const Arrival at = loop->arrival;
  stretch->visits[u->side][which] =
      (Visit){at.path ? at.path->whole : truth(loop, false), *u->summary, u->events, u->looked};
  if (which != AFTER_ROUND || !at.path)
    return;
  Slot *slot = stretch->slots.items;
  for (size_t i = 0; i < u->flow->blocks.items[loop->head].live.count; i++) {
    const TermList parts = parts_of(u->arena, at.values[i]);
    EACH (part, parts) {
      while (slot->side != u->side)
        slot++;
      slot++->next = *part;
    }
  }
}

static void leap(Loop *loop, Stretch *stretch) {
  Unroller *u = loop->u;
  const size_t count = u->flow->blocks.items[loop->head].live.count;
  if (!loop->arrival.path)
    return;
  visit(loop, stretch, BEFORE_LEAP);
  stretch->ranks[u->side] = ++u->leaps;
  if (cut_is_pair(stretch->cut))
    u->shared_leaps = stretch->ranks[SIDE_DEVICE];
  Term **values = NEW_ARRAY(u->arena, Term *, count);
  for (size_t i = 0; i < count; i++) {
    const TermList parts = parts_of(u->arena, loop->arrival.values[i]);
    EACH (part, parts) {
      Term *any = term_variable(u->world->terms, term_width(*part));
      Term *value = term_ite(stretch->moved, any, *part);
      PUSH(u->arena, stretch->slots, {u->side, any, *part, any});
      values[i] = values[i] ? term_concat(values[i], value) : value;
    }
  }
  loop->arrival.values = values;
  if (stretch->cut->writes)
    PUSH(u->arena, u->summary->stores,
         {term_and(loop->arrival.path->whole, stretch->moved), term_constant(u->world->terms, OBJECT_BITS, 0),
          .era = stretch});
}

static Term *is_wanted(const Loop *loop, const Stretch *stretch) {
  return stretch ? stretch->visits[loop->plan->leader][BEFORE_LEAP].when : truth(loop, false);
}

/* Whether a follower has come as far as its leader had at the start of the stretch. Any answer is sound. */
static Term *has_caught_up(const Loop *loop, const Stretch *stretch, size_t pass) {
  const Cut *cut = stretch->cut;
  const unsigned lowest = cut->writes ? PROGRESS_BITS : 0;
  if (!cut->writes && !cut->reads)
    return truth(loop, pass >= loop->plan->peeled * cut->passes[loop->u->side]);
  return term_ule(term_extract(stretch->progress, lowest, PROGRESS_BITS),
                  term_extract(loop->arrival.progress, lowest, PROGRESS_BITS));
}

static void give_up(const Loop *loop) {
  Term **beyond = &loop->u->summary->ends[END_BEYOND];
  *beyond = loop->arrival.path ? term_or(*beyond, loop->arrival.path->whole) : *beyond;
}

/* Makes the passes after one leap, up to where a follower is in step for the next. Either stretch may be NULL. */
static void go_on(Loop *loop, Stretch *last, const Stretch *next) {
  Unroller *u = loop->u;
  const size_t round = last ? last->cut->passes[u->side] : 0;
  /* In a pair, the second round may fail on the other side alone, and a tail may follow it there. */
  const size_t most = !last                    ? MOST_CATCHING_UP + loop->plan->peeled * next->cut->passes[u->side]
                      : cut_is_pair(last->cut) ? 3 * round + 1
                                               : 2 * round;
  Arrival waiting = {0};
  for (size_t pass = 0;; pass++) {
    if (last && pass % round == 0 && pass <= 2 * round)
      visit(loop, last, AFTER_LEAP + pass / round);
    if (next && loop->arrival.path) {
      Term *waits = term_ite(is_wanted(loop, next), has_caught_up(loop, next, pass), term_not(is_wanted(loop, last)));
      /* Otherwise a round that could be made before a leap might not be made after it. */
      waits = pass < round ? term_unless(waits, last->moved) : waits;
      waiting = unroll_merge(u, loop->head, unroll_restrict(u, loop->arrival, waits), waiting);
      loop->arrival = unroll_restrict(u, loop->arrival, term_not(waits));
    }
    if (pass == most)
      break;
    const size_t hints = u->summary->hints.count;
    u->stretch = pass < 2 * round ? last : NULL;
    u->round = pass >= round;
    loop->arrival = unroll_pass(u, loop->head, loop->arrival);
    u->stretch = NULL;
    if (last && pass % round) /* a round's hints are those of its first pass */
      u->summary->hints.count = hints;
  }
  if (next) {
    give_up(loop);
    loop->arrival = waiting;
  }
}

static void lead(Loop *loop, const Cut *cut) {
  Unroller *u = loop->u;
  for (size_t pass = 0; pass < loop->plan->peeled * cut->passes[u->side]; pass++)
    loop->arrival = unroll_pass(u, loop->head, loop->arrival);
  if (!loop->arrival.path)
    return;
  Stretch *stretch = NEW(u->arena, Stretch);
  *stretch = (Stretch){cut, term_variable(u->world->terms, 1), term_variable(u->world->terms, 1),
                       .progress = loop->arrival.progress};
  PUSH(u->arena, loop->plan->stretches, stretch);
  leap(loop, stretch);
  go_on(loop, stretch, NULL);
}

static void follow(Loop *loop) {
  const Side side = loop->u->side;
  Stretch *last = NULL;
  EACH (each, loop->plan->stretches) {
    Stretch *stretch = *each;
    if (stretch->cut->heads[side] != loop->head || stretch->ranks[side])
      continue;
    if (last && last->cut == stretch->cut) /* of a loop around them, whose next pass has its own */
      break;
    go_on(loop, last, stretch);
    leap(loop, stretch);
    last = stretch->ranks[side] ? stretch : NULL;
  }
  if (last)
    go_on(loop, last, NULL);
}

bool leap_loop(Unroller *u, size_t head, Arrival *arrival) {
  Loop loop = {u, u->world->plan, head, *arrival};
  const Cut *cut = NULL;
  for (size_t i = 0; u->side != SIDE_ASSUME && !u->is_in_cut && i < loop.plan->cuts.count; i++)
    cut = loop.plan->cuts.items[i].heads[u->side] == head ? &loop.plan->cuts.items[i] : cut;
  if (!cut)
    return false;
  u->is_in_cut = true;
  if (cut_is_pair(cut) && u->side != loop.plan->leader)
    follow(&loop);
  else
    lead(&loop, cut);
  u->is_in_cut = false;
  *arrival = loop.arrival;
  return true;
}
