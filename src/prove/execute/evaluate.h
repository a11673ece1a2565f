/* Runs a function of a module on given arguments, and spells values for people.
 *
 * A value is its bits. Structs, arrays and vectors are flattened to their scalars, as arguments and as results. The
 * function runs in the prover's model, so a call that LLVM leaves undefined or open is reported as that. */
#ifndef FOIBLE_PROVE_EXECUTE_EVALUATE_H
#define FOIBLE_PROVE_EXECUTE_EVALUATE_H

#include "base/job.h"

#include <llvm-c/Types.h>

/* From the most that can be said of a run to the least; callers compare them. */
typedef enum {
  EVALUATION_RETURNS,
  EVALUATION_THROWS,
  EVALUATION_UNDEFINED, /* undefined behaviour, or a result that is poison or undef */
  EVALUATION_ENDLESS,   /* it did not end within its fuel */
  EVALUATION_UNKNOWN    /* it cannot be run here, or uses the caller's memory */
} EvaluationKind;

typedef struct {
  EvaluationKind kind;
  const Uint128 *results;
  size_t result_count;
  const char *text; /* the type thrown; for the other kinds but the first, what the function does: "divides by zero" */
  bool open;        /* LLVM allows other results too, so the call is not to be folded */
} Evaluation;

/* Makes `count` calls in one child. `args` holds the scalars of one call after those of another. */
Evaluation *evaluate_calls(Job *job, LLVMModuleRef module, const char *function, const Uint128 *args, size_t count);

/* How to spell a scalar. An integer of one bit is `true` or `false`. */
typedef struct {
  unsigned width;
  bool is_float, is_unsigned;
  bool is_brain; /* a bfloat, and not a half */
} NumberFormat;

/* False unless the type is an integer of at most 128 bits, or a float that is modelled. */
bool evaluate_format_of(LLVMTypeRef type, bool is_unsigned, NumberFormat *format);
/* "-5", "0.1", "1.0", "nan": for a float, the fewest digits that read back as it. */
const char *evaluate_decimal(Arena *arena, NumberFormat format, Uint128 bits);
/* "0x3f800000" */
const char *evaluate_hexadecimal(Arena *arena, NumberFormat format, Uint128 bits);
/* Reads either spelling. False if the text is neither, or the number does not fit. */
bool evaluate_parse(NumberFormat format, const char *text, Uint128 *bits);

#endif
