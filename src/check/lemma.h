/* A quirk whose claim is proved may be taken for its host side, in the proof of a claim that calls it. */
#ifndef FOIBLE_CHECK_LEMMA_H
#define FOIBLE_CHECK_LEMMA_H

#include "ir/lower.h"
#include "llvm/edit.h"

/* Whether its claim would say all that a caller can see of it. */
bool lemma_suits(const Quirk *quirk, const Backend *backend);

/* Has the calls of these quirks' device sides call declarations, which it gives in the same order. What is done to the
 * device's code next then leaves the host's alone. */
Values lemma_cut_out(Arena *arena, Lowering *lowering, Quirks lemmas);
/* Defines those by the host sides. False after an error. */
bool lemma_fill_in(Arena *arena, Lowering *lowering, Quirks lemmas, Values declarations);

#endif
