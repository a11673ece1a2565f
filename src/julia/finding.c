#include "julia/trial.h"

bool trial_returns_where_host_throws(const JuliaTrial *trial) {
  return helper_truth(trial->message, "host_throws") &&
         (trial->verdict.kind == VERDICT_REFUTED ||
          (trial->verdict.kind == VERDICT_UNVERIFIABLE && helper_truth(trial->message, "returns")));
}

bool trial_differs(const JuliaTrial *trial) {
  return trial->verdict.kind == VERDICT_REFUTED || trial_returns_where_host_throws(trial);
}

const char *trial_verdict_word(const JuliaTrial *trial) {
  static const char *const words[] = {[VERDICT_UNVERIFIABLE] = "undecided",
                                      [VERDICT_REFUTED] = "refuted",
                                      [VERDICT_TESTED] = "tested",
                                      [VERDICT_PROVED] = "proved"};
  return words[trial_differs(trial) ? VERDICT_REFUTED : trial->verdict.kind];
}

const char *trial_finding(Arena *arena, const JuliaTrial *trial) {
  if (trial_returns_where_host_throws(trial))
    return "it returns, where the host's method only throws";
  if (trial_differs(trial))
    return "it differs from the host's method";
  if (trial->verdict.kind == VERDICT_UNVERIFIABLE)
    return arena_printf(arena, "whether it is consistent is undecided: %s", trial->verdict.reason);
  return trial->verdict.kind == VERDICT_PROVED ? "it is proved consistent"
                                               : "it agrees with the host's method in tests";
}

const JuliaTrial *trial_weakest(const JuliaOverlay *overlay) {
  const JuliaTrial *weakest = overlay->trials.items[0];
  EACH (trial, overlay->trials) {
    if (trial_differs(*trial))
      return *trial;
    weakest = (*trial)->verdict.kind < weakest->verdict.kind ? *trial : weakest;
  }
  return weakest;
}
