/* The verdicts of the library's own claims, which were decided before this build and are built into it. */
#ifndef FOIBLE_CHECK_SHIPPED_H
#define FOIBLE_CHECK_SHIPPED_H

#include "prove/prove.h"

/* The verdict of the claim with this prove_key, or NULL if none was shipped. */
const Verdict *shipped_verdict(Arena *arena, const char *key);
/* The same, from the text of a file like quirks/verdicts.txt. */
const Verdict *shipped_find(Arena *arena, const char *text, const char *key);

#endif
