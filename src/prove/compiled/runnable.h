/* A claim's own functions, compiled without optimisation. Only for a child, whose copy of the module this changes. */
#ifndef FOIBLE_PROVE_COMPILED_RUNNABLE_H
#define FOIBLE_PROVE_COMPILED_RUNNABLE_H

#include "prove/compiled/jit.h"
#include "prove/execute/interpret.h"

#include <setjmp.h>

enum { RUNNABLE_ALIGNMENT = 64 };

/* The caller fills in the first part, and does not move it afterwards. */
typedef struct {
  Arena *arena;
  const Model *model;
  void *(*locate)(void *data, unsigned char *pointer); /* where an access goes; NULL if addresses are this process's */
  void *data;
  const Machine *run; /* whose choices and answers the next call repeats */

  JitFunction entries[SIDE_ASSUME];
  unsigned char *slots;
  size_t params, picks, answers;
  jmp_buf landing;
} Runnable;

/* Globals are put where `input` has them. Gives NULL, or why it could not. */
const char *runnable_compile(Runnable *runnable, const Input *input, bool with_device);
/* False if the side throws. */
bool runnable_returns(Runnable *runnable, Side side, const Input *input);
Bytes runnable_result(const Runnable *runnable, Leaf leaf);
/* Zeroed, and aligned for any access. */
unsigned char *runnable_bytes(Arena *arena, size_t size);

#endif
