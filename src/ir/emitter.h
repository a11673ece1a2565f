/* What the files that lower bodies share: lower.c (functions and statements), expression.c, arithmetic.c (the
 * operations of body/ops.h), outside.c (code that is not written in Lua) and assume.c (the check of an `assume`). */
#ifndef FOIBLE_IR_EMITTER_H
#define FOIBLE_IR_EMITTER_H

#include "body/body.h"
#include "ir/lower.h"
#include "llvm/module.h"

typedef enum {
  SIDE_DEVICE,
  SIDE_HOST,
  SIDE_MODEL,    /* like the host's, but each model has its own copies, in which calls are then replaced */
  SIDE_REPLACED, /* host code that is to run on the device, outside an `assume` */
  /* The same for an `assume` itself, where a throw counts as false. So these functions do not throw: each gives a
   * struct of whether it returned and of its result, if it has one. */
  SIDE_CHECK,
  SIDE_COUNT
} Side;

/* A function that has been declared, and whose body is still to be made. */
typedef struct {
  LLVMValueRef value;
  const Function *function; /* or, for code that is not Lua: */
  const Impl *impl;
  const Quirk *quirk;
  Side side;
} Pending;

struct Lowering {
  Job *job;
  Arena *arena;
  const Program *program;
  const Selection *selection;
  LowerOptions options;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  Table made[SIDE_COUNT], strings, tables;
  Table checked;   /* by quirk, the function of lower_checked */
  Table reporting; /* the functions of SIDE_CHECK */
  VEC(Pending) pending;
  Quirks reached;
  Strings models; /* the names of those in use */
  Values outsides;
  Settings settings;
  bool has_imports;
  bool failed;
  /* Of the function that is being made: */
  Pending current;
  LLVMValueRef *locals;
  LLVMBasicBlockRef after_loop;
  LLVMBasicBlockRef on_throw; /* within a hint; else NULL */
};

static inline bool side_is_reference(Side side) { return side == SIDE_HOST || side == SIDE_MODEL; }

/* lower.c */
LLVMValueRef emit_helper(Lowering *lowering, const Function *function);
/* A body of a model, made at once. Like a host side, it may call q.exact. NULL after an error. */
LLVMValueRef emit_model_body(Lowering *lowering, Impl *impl);
/* The side of a quirk that the current function calls, and its signature, which is NULL if it only throws. */
LLVMValueRef emit_callee(Lowering *lowering, const Quirk *quirk, Place place, const Signature **signature);
LLVMBasicBlockRef emit_block(Lowering *lowering);
/* Ends the block as unreachable. What is built next goes to a block that nothing leads to. */
void emit_dead_end(Lowering *lowering);
void emit_throw(Lowering *lowering, const char *type, const char *reason, Place place);
/* Gives the result of a call that has just been built, having passed on a throw that it reports. */
LLVMValueRef emit_result(Lowering *lowering, LLVMValueRef call);
/* Builds nothing unless the lowering is for a proof. */
void emit_invariant(Lowering *lowering, const Expr *hint);
/* Fills in the function and the quirk, and tells the observer, if there is one. */
void emit_observation(Lowering *lowering, Observation observation);
Place emit_place(const Lowering *lowering, const char *at);
/* Reports an error in the current quirk, and makes the lowering fail. */
Diagnostic *emit_error(Lowering *lowering, const char *code, Place place, const char *format, ...) PRINTF_LIKE(4, 5);
/* The type that a value has in memory. */
LLVMTypeRef emit_stored_type(const Lowering *lowering, const Type *type);

/* expression.c */
/* NULL if the expression gives nothing. */
LLVMValueRef emit_expr(Lowering *lowering, const Expr *expr);
LLVMValueRef emit_call(Lowering *lowering, LLVMValueRef function, LLVMValueRef *arguments, size_t count);
LLVMValueRef emit_integer(LLVMTypeRef type, Uint128 bits);
/* A call of llvm.NAME, which is overloaded on the type of its first argument. */
LLVMValueRef emit_intrinsic(Lowering *lowering, const char *name, LLVMValueRef *arguments, size_t count);

/* arithmetic.c */
LLVMValueRef emit_op(Lowering *lowering, const Expr *expr, LLVMValueRef *operands);

/* assume.c */
typedef struct {
  LLVMValueRef assume, device; /* NULL after an error */
  LLVMValueRef replaced;       /* NULL if there is no such code */
} Checked;

LLVMValueRef emit_checked(Lowering *lowering, const Quirk *quirk, Checked parts);

/* outside.c */
/* Runs an Impl that is not Lua on these arguments. NULL if it gives nothing, or after an error. */
LLVMValueRef emit_outside(Lowering *lowering, const Impl *impl, LLVMValueRef *arguments);
/* The function that q.llvm names, copied into the module. NULL after an error. */
LLVMValueRef emit_reference(Lowering *lowering, const Impl *impl);

#endif
