/* Random functions of ten bits of input, and pairs of them whose truth is known by running every input. */
#ifndef FOIBLE_TESTS_PROVER_PAIRS_H
#define FOIBLE_TESTS_PROVER_PAIRS_H

#include "fixture.h"
#include "reference.h"

enum { INPUTS = 1 << 10 };

/* What a function has beside integers and poison. */
typedef enum { THEME_BITS, THEME_ARITHMETIC, THEME_LOOP, THEME_FLOATS, THEME_MEMORY, THEME_VECTORS, THEME_COUNT } Theme;

/* generate.c: the text of a function @src. It takes two i5, or with memory a pointer and an i2. If it is long, the
 * theme's steps are within a loop of up to 40 passes. */
const char *generate_function(Fixture *f, Theme theme, bool is_long);

typedef struct {
  Claim claim; /* its label is its text */
  Theme theme;
  bool holds;
} Pair;

/* pairs.c */
void pairs_arguments(Theme theme, unsigned input, uint64_t args[2]);
/* One side is random. The other is what LLVM's optimiser makes of that, and in half of the pairs has a slip. */
Claim pairs_claim(Fixture *f, Theme theme, bool is_long);
/* Such a claim, that the reference interpreter can decide, and whose host is defined on some inputs. */
Pair pairs_next(Fixture *f, Theme theme, bool is_long);

#endif
