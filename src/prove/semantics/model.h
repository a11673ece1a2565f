/* A claim with nothing left implicit. Each function becomes a flow: a graph of steps over registers, with its calls
 * inlined, in which poison is a register, undefined behaviour is a way to stop, and a free choice is a step. LLVM's
 * meaning is written down once, in the translation; the interpreter and the unroller only follow steps.
 *
 * A pointer is an object's number over 64 bits of address. The objects below FIRST_OWN_OBJECT all stand for the
 * caller's memory, where addresses are absolute; the number says which parameter the pointer came from, or is 0.
 * The others are allocas and constants, where addresses are offsets. Memory is a cell for each byte. */
#ifndef FOIBLE_PROVE_SEMANTICS_MODEL_H
#define FOIBLE_PROVE_SEMANTICS_MODEL_H

#include "prove/claim.h"
#include "prove/term/term.h"

enum { ADDRESS_BITS = 64, OBJECT_BITS = 16, POINTER_BITS = ADDRESS_BITS + OBJECT_BITS, FIRST_OWN_OBJECT = 256 };
/* Cell 0 of the object of this number plus HEADER describes it, and is 0 while it is dead. */
enum { HEADER = 1 << 15, HEADER_SIZE_BITS = 24, HEADER_ALIGNMENT = 24, HEADER_CONSTANT = 31 };
/* Where a cell keeps what, above its byte. */
enum { CELL_BITS = 32, CELL_POISON = 8, CELL_UNDEF = 9, CELL_OBJECT = 16 };
/* How much of a value is `undef`. Its bits are then those that a zero in place of each `undef` gives. */
enum { UNDEF_PARTLY = 1, UNDEF_WHOLLY = 3, UNDEF_BITS = 2 };

typedef enum { LEAF_INTEGER, LEAF_FLOAT, LEAF_POINTER } LeafKind;

/* An integer that is wider than a term has a leaf for each limb. */
enum { LIMB_BITS = 64, WIDEST_INTEGER = 1024 };

/* A mutable global. */
typedef struct {
  LLVMValueRef variable;
  unsigned size, alignment;
  bool may_be_larger; /* its definition is elsewhere */
} Global;

/* A scalar within a value. */
typedef struct {
  LeafKind kind;
  unsigned width;
  uint64_t offset;      /* in memory */
  unsigned owner;       /* which parameter it is part of */
  unsigned limb;        /* which one it is, from 1; or 0 */
  const Global *global; /* if it is the address of one. Those follow the parameters that the functions have */
  bool is_brain;        /* a bfloat, and not a half */
} Leaf;

/* Of a float, as term/primitive.h names them. */
static inline unsigned leaf_format(Leaf leaf) { return real_format(leaf.width, leaf.is_brain); }
static inline bool leaf_is_rare(Leaf leaf) { return leaf.kind == LEAF_FLOAT && real_is_rare(leaf_format(leaf)); }

typedef VEC(Leaf) Leaves;

static inline bool leaves_have_rare(Leaves leaves) {
  EACH (leaf, leaves)
    if (leaf_is_rare(*leaf))
      return true;
  return false;
}

static inline bool leaves_have_limbs(Leaves leaves) {
  EACH (leaf, leaves)
    if (leaf->limb)
      return true;
  return false;
}

typedef enum {
  END_RETURNS,
  END_THROWS,
  END_UNDEFINED,
  END_FOREVER, /* shown never to end */
  END_STUCK,   /* at something unmodelled */
  END_BEYOND,  /* out of fuel, or past a bound */
  END_COUNT
} End;

static inline bool end_is_known(End end) { return end != END_STUCK && end != END_BEYOND; }

typedef enum {
  MARK_VAGUE,   /* the run is one of several that LLVM allows, and cannot be held against the claim */
  MARK_FAULT,   /* a null or misaligned access to the caller's memory */
  MARK_EXCUSED, /* the host meets a subnormal, where the device may flush them */
  MARK_CHOSEN,  /* code whose result is only bounded gives the unusual one in[1], which is a float if `size` is set */
  MARK_MISLED,  /* a hint does not hold */
  MARK_COUNT
} Mark;

/* The host may make the first kind as suits the claim. The second is latitude in how floats are computed: folding and
 * running may then differ, so the claim must hold for whichever the host takes, unless the device has the same.
 * The third is among the results that a model allows, and only the device makes it. */
typedef enum { CHOICE_FREE, CHOICE_LATITUDE, CHOICE_MODEL, CHOICE_COUNT } ChoiceKind;

/* The note of a free choice of whether to flush a subnormal, which 0 does not. */
extern const char FLUSH_NOTE[];

typedef enum {
  TOUCH_READ,
  TOUCH_LAST_READ, /* where nothing but a throw can follow */
  TOUCH_WRITE,
  TOUCH_WRITE_FLOAT,
  TOUCH_PROMISE, /* `dereferenceable` */
  TOUCH_REACH,   /* an `inbounds` pointer */
  TOUCH_ALIASING /* beside a read or a write: a promise about what else may be at those bytes */
} TouchKind;

/* What other threads can see, as order.c tells. */
typedef enum { EVENT_LOAD, EVENT_STORE, EVENT_RETURN, EVENT_CALL } EventKind;
/* The low bits of an event's strength; the others are for its order, and the highest for the fences before it. An
 * access is safe if it is coherent in each scope that the host uses, and so races with no thread that the host may
 * meet. */
enum { STRENGTH_HAPPENS = 1, STRENGTH_UPDATES = 2, STRENGTH_SAFE = 4, STRENGTH_BITS = 96, STRENGTH_FENCE_BITS = 45 };
/* The note of the choice that a weak exchange makes. */
extern const char WEAK_NOTE[];

static inline bool touch_reads(TouchKind kind) { return kind == TOUCH_READ || kind == TOUCH_LAST_READ; }

typedef enum {
  STEP_COMPUTE, /* out = prim(in...) */
  STEP_MOVE,
  STEP_STOP,   /* if in[0], with the End `variant` */
  STEP_MARK,   /* if in[0] */
  STEP_CHOOSE, /* out = anything if in[0], else 0; in[1] and in[2] are what the choice is about */
  STEP_LOAD,   /* out = the cell of object in[0] at in[1] */
  STEP_STORE,  /* that cell = in[2] */
  STEP_CLEAR,  /* object in[0] becomes `undef` */
  STEP_TOUCH,  /* `size` bytes at in[1] are used through object in[0] */
  STEP_EVENT,  /* of strength in[0], if not 0: `size` bits at in[1] become in[2], or out = what is read for in[2] */
  STEP_PASS,   /* in[0], which is poison if in[1], is the next argument of the unknown function `note` */
  STEP_ASK     /* out = its ending, if `variant` is 0; else that leaf of its result, from 1, at the offset `size` */
} StepKind;

/* How a call of an unknown function ends. It may spoil its result only if it was passed poison. */
enum { ENDING_THROWS = 1, ENDING_SPOILS = 2, ENDING_BITS = 2 };

static inline bool step_uses_memory(StepKind kind) {
  return kind == STEP_LOAD || kind == STEP_STORE || kind == STEP_CLEAR || kind == STEP_TOUCH || kind == STEP_EVENT ||
         kind == STEP_ASK;
}

/* Register 0 holds 0, and stands for none. */
typedef uint32_t Register;

typedef struct {
  StepKind kind;
  unsigned variant, size;
  unsigned promise; /* of TOUCH_ALIASING; of TOUCH_WRITE_FLOAT, its format; of STEP_ASK, a number that calls share if
                       they may be the same */
  bool is_pure, is_float; /* of STEP_ASK: the function uses no memory; the leaf is a float */
  Register out, in[3];
  Primitive prim;
  LLVMValueRef at;  /* the call of a hint */
  const char *note; /* the type thrown, or what happened, as it would follow "the device" */
} Step;

typedef struct {
  VEC(Step) steps;
  Register condition;
  size_t successors, next[2]; /* of two, the first is taken if the condition holds */
  size_t loop_end;            /* if it heads a loop, the block after the loop's last; else 0 */
  LLVMValueRef branch;        /* the instruction that it is an arm of, or NULL */
  unsigned arm;
  VEC(Register) live; /* on entry */
} FlowBlock;

typedef struct {
  unsigned width;
  bool is_constant;
  Bits value;
} RegisterInfo;

typedef struct {
  Register bits, poison, undef;
} ResultRegisters;

/* Blocks are in an order in which each loop is contiguous, head first, and no other edge leads back. */
typedef struct {
  VEC(FlowBlock) blocks;
  VEC(RegisterInfo) registers;
  Register *params;
  VEC(ResultRegisters) results;
  bool *noalias; /* for each parameter leaf */
  bool has_loops, has_memory, has_choices;
  bool sees_null;         /* it names the null pointer, or converts between pointers and integers */
  const char *unmodelled; /* the first thing that it can get stuck on, or NULL */
  const char *inexact;    /* why running it shows just one of the things that it may do, or NULL */
} Flow;

typedef struct {
  size_t size;
  uint32_t header; /* at the start */
  uint32_t *cells; /* of a constant */
} MemoryObject;

/* The two that are compared come first, so a loop over them ends at SIDE_ASSUME. */
typedef enum { SIDE_HOST, SIDE_DEVICE, SIDE_ASSUME, SIDE_COUNT } Side;

typedef struct {
  const Claim *claim;
  Leaves params, results;
  Flow *flows[SIDE_COUNT];   /* NULL where the claim names no function */
  VEC(MemoryObject) objects; /* from FIRST_OWN_OBJECT */
  bool is_concurrent;        /* the host has an atomic or a fence */
  Bits coherence;            /* of those, in each scope, as order.c spells it */
  bool has_aliasing;         /* the device makes promises about which accesses can overlap */
  Strings calls;             /* the unknown functions that both sides call */
  bool has_effects;          /* one of those may use memory */
  bool calls_forget;         /* the host says that one of them keeps no memory of its own */
} Model;

/* Whether something other than the sides may look at the caller's memory, and change it, while they run. */
static inline bool model_has_events(const Model *model) { return model->is_concurrent || model->has_effects; }

static inline bool model_has_loops(const Model *model) {
  return model->flows[SIDE_HOST]->has_loops || model->flows[SIDE_DEVICE]->has_loops;
}

/* Gives NULL, or why the functions' type cannot be modelled. */
const char *model_build(Arena *arena, const Claim *claim, Model *model);
/* Orders the blocks, finds loops and live registers, and drops what is dead. */
void loops_order(Arena *arena, Flow *flow);
/* Whether a function of this name is libm's, or an intrinsic that every target has and that does not read its state. */
bool model_knows_function(Arena *arena, const char *name);
/* What an alloca, a constant or a header holds before any store. */
uint32_t model_initial_cell(const Model *model, unsigned object, uint64_t offset);

#endif
