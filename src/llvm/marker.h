/* The functions by which a claim's IR says what LLVM's cannot. They are declared, never defined. */
#ifndef FOIBLE_LLVM_MARKER_H
#define FOIBLE_LLVM_MARKER_H

/* iN (): any bits. The choice 0 should stand for the usual result. N is at most 64, and ends the name. */
#define MARKER_CHOICE "foible.choice."
/* void (i1 is_unusual, T result): does nothing, but a counterexample shows such a result. The name ends in T, and the
 * call's attribute of the next name says what gave it. */
#define MARKER_CHOSEN "foible.chosen."
#define MARKER_GIVER "foible-giver"
/* void (i1): does nothing, but suggests that this holds at each pass of the loop that it is in. */
#define MARKER_INVARIANT "foible.invariant"
/* The metadata that has an instruction's place in a script, where there is no debug information. */
#define MARKER_PLACE "foible.place"

/* For an earlier LLVM, a function that is declared under this prefix is written without it. The rest is the name of an
 * intrinsic that this LLVM lacks, or gives another type or meaning. */
#define MARKER_SPELLED_AS "foible.as."

#endif
