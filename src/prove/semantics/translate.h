/* The translation from LLVM IR to flows, as its parts see each other. */
#ifndef FOIBLE_PROVE_SEMANTICS_TRANSLATE_H
#define FOIBLE_PROVE_SEMANTICS_TRANSLATE_H

#include "prove/semantics/model.h"
#include "llvm/module.h"

#include <llvm-c/Target.h>

/* What arithmetic left open about a float, should it be a NaN. */
enum { LOOSE_PAYLOAD = 1, LOOSE_SIGN = 2, LOOSE_BITS = 2 };

/* A leaf of a value, as terms over registers. */
typedef struct {
  Term *bits, *poison, *undef, *loose;
} Scalar;

typedef VEC(Scalar) Scalars;

/* One call, while it is being inlined. */
typedef struct Frame {
  struct Frame *caller;
  LLVMValueRef function;
  LLVMValueRef call; /* in the caller, or NULL */
  LLVMValueRef at;   /* the instruction in hand */
  Table values;      /* Scalars for each value */
  Table variables;   /* the registers of each alloca that is only loaded and stored whole */
  Table blocks;      /* the flow's block for each of the function's */
  VEC(LLVMBasicBlockRef) waiting;
  VEC(unsigned) objects; /* its allocas */
  Scalars args, result;
  size_t exit;
} Frame;

/* The kinds of metadata that say which accesses cannot overlap. */
typedef enum {
  ALIASING_TYPE,
  ALIASING_TYPES,
  ALIASING_SCOPES,
  ALIASING_APART,
  ALIASING_INVARIANT,
  ALIASING_COUNT
} Aliasing;

/* An access of the device's that may be to a variable of its own. */
typedef struct {
  Term *pointer;
  uint64_t size;
  bool writes;
  LLVMValueRef promises[ALIASING_COUNT];
} OwnAccess;

typedef struct {
  Arena *arena;
  Model *model;
  Side side;
  Flow *flow;
  Terms *terms;
  LLVMTargetDataRef layout;
  Table *globals;        /* the object for each constant, shared by the sides */
  Table dooms;           /* for each block, the type that it is sure to end up throwing */
  VEC(uint64_t) emitted; /* for each term, a block and the register that holds it there */
  size_t block;
  bool ended; /* the block, by a stop that is sure */
  size_t size;
  unsigned deepest; /* how often a function may be inlined into itself */
  bool recursed;
  bool exposes, forges; /* has met a `ptrtoint`, an `inttoptr` */
  Table *promises;      /* a number for each promise about aliasing, shared by the sides */
  TermList params;      /* for each leaf */
  Leaves *new_globals;  /* that are met, and are not yet parameters */
  VEC(OwnAccess) own_accesses;
  Term *fences;   /* a register with the strength of those since the last event; NULL where there are no events */
  Term *strength; /* of the access in hand; NULL if that is plain */
  Frame *frame;
  Term *no, *yes;
} Translator;

/* ---- emit.c: steps ---- */

size_t emit_new_block(Translator *t);
void emit_enter(Translator *t, size_t block);
/* A NULL condition jumps to `then`. */
void emit_branch(Translator *t, Term *condition, size_t then, size_t otherwise);
Term *emit_register(Translator *t, unsigned width);
/* Adds a step on these terms, which may be NULL. Gives its result, if `width` is not 0. */
Term *emit_step(Translator *t, Step step, unsigned width, Term *a, Term *b, Term *c);
void emit_move(Translator *t, Term *to, Term *from);
/* The value that a term has now. */
Term *emit_keep(Translator *t, Term *term);
void emit_stop(Translator *t, Term *condition, End end, const char *note);
void emit_undefined(Translator *t, Term *condition, const char *note);
void emit_stuck(Translator *t, Term *condition, const char *what);
void emit_mark(Translator *t, Term *condition, Mark mark, const char *note);
/* `a` and `b`, which may be NULL, tell the same choice on the other side. */
Term *emit_choice(Translator *t, ChoiceKind kind, const char *note, unsigned width, Term *when, Term *a, Term *b);
/* Says that from here on the flow is one of several that LLVM allows. */
void emit_inexact(Translator *t, const char *note);

/* ---- scalar.c: types, constants and values ---- */

/* False if the type is not modelled. */
bool scalar_leaves(Translator *t, LLVMTypeRef type, Leaves *leaves);
Leaves scalar_leaves_of(Translator *t, LLVMValueRef value);
Scalar scalar_plain(Translator *t, Term *bits);
Scalar scalar_undef(Translator *t, unsigned width);
/* The result of an operation that is poison, or partly `undef`, if an operand is. */
Scalar scalar_derive(Translator *t, Term *bits, const Scalar *operands, size_t count);
Scalar scalar_select(Term *condition, Scalar a, Scalar b);
/* Undefined behaviour if it is poison or `undef`. Gives its bits. */
Term *scalar_require(Translator *t, Scalar scalar, const char *use);
/* Its bits, with those of a NaN that arithmetic made chosen freely. */
Term *scalar_observe(Translator *t, Leaf leaf, Scalar scalar);
Scalars scalars_of(Translator *t, LLVMValueRef value);
Scalars scalars_one(Translator *t, Scalar scalar);
Scalars scalars_registers(Translator *t, Leaves leaves);
void scalars_move(Translator *t, Scalars to, Scalars from);
Scalars scalars_copy(Translator *t, Scalars from);
void scalars_bind(Translator *t, LLVMValueRef value, Scalars scalars);

/* ---- rare.c ---- */

/* A float as an operation takes it, and as it is kept; and its leaf within the operation. Others stay as they are. */
Scalar rare_enter(Leaf leaf, Scalar scalar);
Scalar rare_leave(Leaf leaf, Scalar scalar);
Leaf rare_within(Leaf leaf);
Leaf rare_stored(unsigned format);
/* As intrinsic_apply, where such floats are taken or given. */
bool rare_intrinsic(Translator *t, const char *name, const Scalars *args, const Leaves *params, size_t count,
                    Leaves leaves, Scalars *result);

/* ---- arithmetic.c ---- */

/* The instructions that work leaf by leaf. False for any other. */
bool arithmetic_instruction(Translator *t, LLVMValueRef instruction, Scalars *result);
/* Of a binary operator. */
Prim arithmetic_primitive(LLVMOpcode opcode);
Term *arithmetic_compare(LLVMIntPredicate predicate, Term *a, Term *b);
Term *arithmetic_overflows(Prim op, bool is_signed, Term *a, Term *b);
/* `flags` is an instruction to take flags from, or NULL. */
Scalar arithmetic_integer(Translator *t, Prim op, const Scalar *in, LLVMValueRef flags);
/* The result of float arithmetic. */
Scalar arithmetic_float(Translator *t, Term *bits, const Scalar *in, size_t count);
Scalar arithmetic_to_integer(Translator *t, Scalar in, unsigned width, bool is_signed);
/* Applies an instruction's fast-math flags to an operand or a result. */
Scalar arithmetic_relax(Translator *t, LLVMValueRef instruction, Leaf leaf, Scalar scalar);
/* Whether it has `nnan` or `ninf`. */
bool arithmetic_forbids_values(LLVMValueRef instruction);
Term *arithmetic_in_class(Translator *t, Scalar scalar, unsigned classes);

/* ---- wide.c ---- */

/* Whether it does more with limbs than move them about. Then it is modelled only if the next gives true. */
bool wide_computes(LLVMValueRef instruction);
bool wide_instruction(Translator *t, LLVMValueRef instruction, Scalars *result);
/* As intrinsic_apply, where the first argument is wide. */
bool wide_intrinsic(Translator *t, const char *name, const Scalars *args, size_t count, Leaves leaves, Scalars *result);
/* An integer is poison as a whole, if one of its limbs is. */
Scalars wide_spread_poison(Translator *t, Leaves leaves, Scalars value);

/* ---- flush.c ---- */

/* For an operand or a result of arithmetic: what the device may take it for. On the host's side, as the next. */
Scalar flush_scalar(Translator *t, Leaf leaf, Scalar scalar, Term *is_rounded);
/* Excuses the input if this value of the host's is one that the device may flush. */
void flush_excuse(Translator *t, Leaf leaf, Scalar scalar, Term *is_rounded);
/* The `is_rounded` of those two, for an instruction: whether a result that is the least normal number is inexact. */
Term *flush_is_rounded(const Translator *t, LLVMOpcode opcode, const Scalar *in);
Term *flush_call_is_rounded(const Translator *t, const char *name, const Scalars *args, size_t lane);

/* ---- aggregate.c ---- */

/* The instructions that move leaves about. False for any other. */
bool aggregate_instruction(Translator *t, LLVMValueRef instruction, Scalars *result);

/* ---- intrinsic.c and library.c: functions that are only declared ---- */

/* False if the function is not modelled. `name` is an intrinsic's, without "llvm.". */
bool intrinsic_apply(Translator *t, const char *name, const Scalars *args, size_t count, Leaves leaves,
                     Scalars *result);
bool intrinsic_is_known(const char *name);
bool library_call(Translator *t, LLVMValueRef function, const Scalars *args, size_t count, Scalars *result);

/* ---- unknown.c ---- */

/* False unless the other side calls the frame's function too, and no throw is sure to follow. */
bool unknown_call(Translator *t, const Frame *frame, const Scalars *args, Leaves leaves, Scalars *result);

/* ---- global.c ---- */

bool global_is_modelled(Translator *t, LLVMValueRef variable);
Term *global_pointer(Translator *t, LLVMValueRef variable);
/* At the start of a side. */
void global_place_all(Translator *t);
Term *global_is_origin(Translator *t, Term *pointer);
/* Whether these bytes are not all within the global that the pointer is made from, or within one that they meet. */
Term *global_is_overrun(Translator *t, Term *pointer, uint64_t size);

/* ---- memory.c ---- */

static inline Term *pointer_object(Term *pointer) { return term_extract(pointer, ADDRESS_BITS, OBJECT_BITS); }
static inline Term *pointer_address(Term *pointer) { return term_extract(pointer, 0, ADDRESS_BITS); }
static inline Term *pointer_is_outside(Term *pointer) { return term_below(pointer_object(pointer), FIRST_OWN_OBJECT); }
static inline Term *pointer_is_null(Term *pointer) {
  return term_and(pointer_is_outside(pointer), term_equals(pointer_address(pointer), 0));
}
bool memory_instruction(Translator *t, LLVMValueRef instruction, Scalars *result);
/* False unless `name` marks a lifetime. */
bool memory_lifetime(Translator *t, const char *name, LLVMValueRef call);
Scalar memory_global(Translator *t, LLVMValueRef global);
/* An instruction or a constant. */
Scalar memory_element(Translator *t, LLVMValueRef gep);
/* Checks that `size` bytes may be used, and records it. */
void memory_check(Translator *t, Term *pointer, uint64_t size, unsigned alignment, TouchKind kind);
Term *memory_misaligned(Translator *t, Term *pointer, uint64_t alignment);
Term *memory_is_local(Translator *t, Term *pointer);
void memory_leave(Translator *t, const Frame *frame);

/* These check nothing. */
Term *memory_cell_of(Translator *t, Scalar scalar, Leaf leaf, unsigned byte);
Term *memory_load_cell(Translator *t, Term *pointer, uint64_t offset);
void memory_store_cell(Translator *t, Term *pointer, uint64_t offset, Term *cell);
Scalar memory_load_leaf(Translator *t, Term *pointer, Leaf leaf);
void memory_store_leaf(Translator *t, Term *pointer, Leaf leaf, Scalar scalar);

/* ---- bulk.c ---- */

/* False unless the function is one that sets, copies or compares bytes, in a way that is modelled. */
bool bulk_call(Translator *t, LLVMValueRef function, const Scalars *args, Scalars *result);

/* ---- order.c ---- */

/* Fills in the model's `is_concurrent` and `coherence`. */
void order_survey(Arena *arena, LLVMValueRef host, Model *model);
void order_begin(Translator *t);
/* For the translator's `strength`. */
Term *order_strength(Translator *t, LLVMValueRef instruction, LLVMAtomicOrdering ordering);
void order_fence(Translator *t, LLVMValueRef fence);
/* Gives the bits that were loaded, as other threads may have changed them. */
Term *order_load(Translator *t, Term *pointer, Leaf leaf, Term *bits);
void order_store(Translator *t, Term *pointer, Leaf leaf, Scalar scalar);
void order_call(Translator *t, unsigned number);
void order_return(Translator *t);

/* ---- promise.c ---- */

bool promise_has_aliasing(Arena *arena, LLVMValueRef device);
void promise_note_access(Translator *t, Term *pointer, uint64_t size, bool writes);
void promise_check_metadata(Translator *t, LLVMValueRef instruction);
void promise_check_entry(Translator *t, const Frame *frame);
/* For a pointer that is stored, or made into a number. */
void promise_check_capture(Translator *t, Term *pointer);
void promise_check_order(Translator *t, LLVMAtomicOrdering ordering);
/* What the device's functions promise must also hold of an unknown one that they call with these pointers. */
void promise_check_call(Translator *t, const Frame *callee, TermList pointers, bool is_pure);

/* ---- attribute.c ---- */

/* The low bits of `captures` say what it allows by returning, and the next what by any other way. */
enum { CAPTURES_ALL = 15, CAPTURES_OTHER_SHIFT = 4 };

typedef struct {
  LLVMAttributeIndex index;
  Term *pointer;
} PointerParam;

typedef VEC(PointerParam) PointerParams;

PointerParams attribute_pointer_params(Translator *t, const Frame *frame);
/* Of the frame's call, or else of its function; or NULL. */
LLVMAttributeRef attribute_find(const Frame *frame, LLVMAttributeIndex index, const char *name);
/* What the frame's call and its function allow it. There are two bits, for reading and writing, for each kind of
 * memory: the arguments' first, and others' fourth. */
uint64_t attribute_memory(const Frame *frame);
/* Applies the attributes at `index` of a function or call to a value. */
Scalars attribute_apply(Translator *t, LLVMValueRef holder, LLVMAttributeIndex index, Leaves leaves, Scalars value);
Scalars attribute_apply_metadata(Translator *t, LLVMValueRef instruction, Scalars value);
/* Of a call of llvm.assume. False if one is not modelled. */
bool attribute_assume_bundles(Translator *t, LLVMValueRef call);
/* What the functions in hand have promised about memory, about ending, and about their results. */
void attribute_check_access(Translator *t, Term *pointer, bool writes);
void attribute_check_entry(Translator *t, const Frame *frame);
void attribute_check_return(Translator *t, const Frame *frame);
bool attribute_forbids_throw(const Frame *frame);
/* For code whose meaning rests on null being invalid. */
void attribute_check_null(Translator *t, const Frame *frame);
/* Whether a promise in force depends on which parameter a pointer came from. */
bool attribute_needs_origins(const Translator *t);

/* ---- throws.c ---- */

/* `holder` is a function or a call. */
bool throws_never_returns(LLVMValueRef holder);
const char *throws_type_of(LLVMValueRef function);
/* The type that the instruction throws, or NULL. */
const char *throws_type_at(Translator *t, LLVMValueRef instruction);
bool throws_must_show(const Translator *t, LLVMValueRef callee);
void throws_emit(Translator *t, const Frame *frame, const char *type);
/* The type that the code in hand is sure to go on to throw, or NULL. */
const char *throws_doom(Translator *t);
/* The same, for code that cannot be followed from here on: the device must also be sure to get there. */
const char *throws_unseen_doom(Translator *t);

#endif
