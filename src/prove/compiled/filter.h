/* A claim's question as vector code that picks out the inputs worth a closer look. An input that it passes over is
 * one on which the claim holds: poison and undefined behaviour are part of what it computes. */
#ifndef FOIBLE_PROVE_COMPILED_FILTER_H
#define FOIBLE_PROVE_COMPILED_FILTER_H

#include "prove/compiled/native.h"
#include "prove/execute/summary.h"

/* Looks at inputs `first` to `end`, multiples of the lanes, and gives the first of a vector with a lane to look at, or
 * `end`. `*lanes` gets a bit for each such lane. An error of more than `worst` ulps is worth a look too.
 * If the filter counts, an input is the bits of its number, with the first parameter's lowest; else parameter `i` of
 * input `n` is `args[n * parameters + i]`. */
typedef uint64_t (*FilterFunction)(const Bits *args, uint64_t first, uint64_t end, uint64_t worst, uint32_t *lanes);

typedef struct {
  FilterFunction run; /* NULL if the question is too large, or involves the caller's memory */
  unsigned lanes;
} Filter;

/* Variables other than the parameters are taken as 0. */
Filter filter_compile(Arena *arena, const Question *question, Term *wanted, bool counts);
/* The bits of all the parameters; more than any sweep could count if one is a pointer, or if there are answers of
 * unknown functions. */
size_t filter_input_bits(const Model *model);

/* ---- branching.c ---- */

bool branching_suits(const Model *model);
/* Builds code that runs the sides on `params` and goes to `agree`, or to `look` if they may not. */
void branching_build(Arena *arena, const Native *native, const Model *model, LLVMValueRef const *params,
                     LLVMBasicBlockRef agree, LLVMBasicBlockRef look);

#endif
