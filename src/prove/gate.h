/* Gates for a SAT solver. Equal gates are one, constants fold, and a gate gets its clauses only once a
 * question depends on it. */
#ifndef FOIBLE_PROVE_GATE_H
#define FOIBLE_PROVE_GATE_H

#include "base/table.h"

/* A variable's number, or its negation. */
typedef int Literal;
enum { GATE_TRUE = 1, GATE_FALSE = -1 };

typedef struct Gates Gates;

Gates *gate_start(Arena *arena);
Literal gate_input(Gates *gates);
Literal gate_and(Gates *gates, Literal a, Literal b);
Literal gate_xor(Gates *gates, Literal a, Literal b);
Literal gate_choose(Gates *gates, Literal condition, Literal a, Literal b);
Literal gate_majority(Gates *gates, Literal a, Literal b, Literal c);
static inline Literal gate_or(Gates *gates, Literal a, Literal b) { return -gate_and(gates, -a, -b); }

/* Holds from now on. */
void gate_assert(Gates *gates, Literal fact);
/* 1 if `goal` can hold, -1 if it cannot, and 0 if the solver gave up. `is_last` lets it keep the goal. */
int gate_solve(Gates *gates, Literal goal, bool is_last);
/* Of an input, after the answer 1. */
bool gate_value(const Gates *gates, Literal input);

#endif
