/* Verdicts as bytes: between processes, and in the cache. */
#ifndef FOIBLE_PROVE_RECORD_H
#define FOIBLE_PROVE_RECORD_H

#include "prove/prove.h"

void record_put(Text *wire, const Verdict *verdict);
Verdict record_get(WireReader *reader);
/* NULL reads back as NULL. */
void record_put_example(Text *wire, const foible_counterexample *example);
const foible_counterexample *record_get_example(WireReader *reader);

/* Names all that could change a claim's verdict or how it reads, but for the time-out. */
Digest record_key(Arena *arena, const Claim *claim);
/* False if there is no sound entry, or it is an undecided one that had less time. */
bool record_load(Arena *arena, const char *folder, Digest key, double timeout, Verdict *verdict);
/* A failure is ignored: the verdict is then found again. */
void record_store(Arena *arena, const char *folder, Digest key, double timeout, const Verdict *verdict);

#endif
