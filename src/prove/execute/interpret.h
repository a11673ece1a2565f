/* Runs a flow on one input. It starts at once, and sees poison and undefined behaviour. */
#ifndef FOIBLE_PROVE_EXECUTE_INTERPRET_H
#define FOIBLE_PROVE_EXECUTE_INTERPRET_H

#include "prove/semantics/model.h"

typedef struct {
  uint64_t address;
  uint8_t value;
} MemoryByte;

typedef VEC(Bits) BitsList;

/* One atomic store by another thread. It comes before the side's access of that number, from 0, or else at the end. */
typedef struct {
  uint64_t address, value;
  unsigned size; /* in bytes; 0 if there is none */
  size_t before; /* on the device. The host must not match it with any */
  bool adds;     /* the value, atomically. That shows an update that is never made, which a store would hide */
} Intrusion;

typedef struct {
  Bits *args;             /* for each leaf; of a pointer, its address */
  VEC(MemoryByte) memory; /* the caller's memory, where it is given */
  uint64_t seed;          /* fills the rest of it; 0 gives zeros */
  BitsList choices;       /* the device's, if a solver found them */
  BitsList answers;       /* and those of the unknown functions that it calls, part by part */
  Intrusion intrusion;
  bool beats_every_choice; /* a solver has shown that no free choice of the host's helps */
} Input;

typedef struct {
  Bits bits;
  unsigned poison, undef;
} ResultLeaf;

typedef struct {
  uint64_t address;
  uint32_t cell;
} StoredCell;

typedef struct {
  unsigned object, size;
  TouchKind kind;
  uint64_t address;
  unsigned promise;
} Touched;

typedef struct {
  const Step *step;
  Bits strength, address, value;
} Event;

/* A step of MARK_CHOSEN, and its result. */
typedef struct {
  const Step *step;
  Bits value;
} Chosen;

typedef struct {
  Bits bits;
  unsigned width;
  bool poison;
} Passed;

/* Of an unknown function. */
typedef struct {
  const Step *step;
  size_t first, end; /* among all that is passed */
  uint64_t key;      /* a hash of all that its answer may depend on */
} Call;

typedef struct {
  const Step *step;
  uint64_t key;
  Bits value;
} Answered;

/* The state of a run, and afterwards what came of it. It is reused from one input to the next. */
typedef struct Machine {
  Arena *arena;
  const Model *model;
  const Flow *flow;
  End end;
  const char *note, *marks[MARK_COUNT];
  ResultLeaf *results;
  VEC(StoredCell) stores; /* the last to each byte of the caller's memory */
  VEC(Touched) touches;
  VEC(Event) events;
  const char *chose[CHOICE_COUNT]; /* for each kind, one that it met */
  BitsList picks;                  /* each of its choices of the kind CHOICE_MODEL */
  VEC(Chosen) chosen;
  VEC(Passed) passed;
  VEC(Call) calls;
  VEC(Answered) answers;
  uint64_t history;             /* the key of the last call that may be remembered */
  const struct Machine *device; /* for the host, which runs after it and gets the same answers; or NULL */
  size_t choice_bits, choice_count;
  size_t *trips;       /* for the head of each loop, the most passes of a run that is short enough to unroll */
  size_t *most_passes; /* the same for this run, however long */
  bool *has_run;       /* for each block, in any run */
  LLVMValueRef misled; /* the first hint that did not hold, or NULL */
  size_t intrusion_before, accesses;
  bool is_long; /* it has used too much memory to be unrolled */
  uint64_t steps;

  Bits *registers, *remembered;
  size_t *passes;
  VEC(uint32_t) index; /* of `stores`, by a hash of the address; from 1 */
  uint32_t **cells, *headers;
  uint64_t changes; /* counts what no register shows: stores and choices */
} Machine;

Machine *interpret_machine(Arena *arena, const Model *model, Side side);
/* Choices come from `given` while it lasts, then from the bits of `pattern`. */
void interpret(Machine *machine, const Input *input, BitsList given, uint64_t pattern, uint64_t fuel);
/* The aligned word that this address is in. */
uint64_t interpret_seeded_word(uint64_t seed, uint64_t address);
uint8_t interpret_initial_byte(const Input *input, uint64_t address);
/* The caller's memory after the run. */
uint32_t interpret_final_cell(const Machine *machine, const Input *input, uint64_t address);
Input interpret_copy_input(Arena *arena, const Model *model, const Input *input);

/* A step of SplitMix64. */
static inline uint64_t interpret_mix(uint64_t state) {
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
  state = (state ^ state >> 27) * 0x94d049bb133111ebU;
  return state ^ state >> 31;
}

#endif
