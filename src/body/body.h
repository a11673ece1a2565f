/* Typed bodies: what a Lua function means in the body language, for any back end. */
#ifndef FOIBLE_BODY_BODY_H
#define FOIBLE_BODY_BODY_H

#include "body/literal.h"
#include "script/script.h"

typedef struct {
  const char *name; /* NULL for a temporary */
  const Type *type;
  size_t index;
  struct Guess *guess; /* as an Expr's */
} Local;

/* Operands are evaluated in order, each once, except those of EXPR_SELECT. */
typedef enum {
  EXPR_NUMBER,  /* `bits` of an integer or bool; `literal.real` of a float, to be rounded to its type */
  EXPR_STRING,  /* `text` */
  EXPR_LOCAL,   /* `local` */
  EXPR_BIND,    /* gives its operand to `local`, and is that value */
  EXPR_OP,      /* `op` */
  EXPR_CONVERT, /* also from `never`, to any type; and from a number to a vector of its type, in each lane */
  EXPR_BITCAST,
  EXPR_SELECT,  /* condition, then, else: only one of the last two is evaluated */
  EXPR_BUILD,   /* a struct or a vector from its parts or, with no operands, of zeros */
  EXPR_EXTRACT, /* field `index` of a struct, or the lane of a vector that a second operand numbers */
  EXPR_INSERT,  /* a struct, with field `index` replaced; or a vector, with the lane that a third operand numbers */
  EXPR_LOOKUP,  /* an item of `table`, by an index that is within it */
  EXPR_OFFSET,  /* the address of pointer[i] */
  EXPR_MEMBER,  /* the address of field `index` behind a pointer or, with a second operand, of an array's element */
  /* From here to EXPR_THROW, each may have an effect. */
  EXPR_LOAD, /* these two are atomic if `ordering` is set */
  EXPR_STORE,
  EXPR_ATOMIC,    /* `index` is an Atomic */
  EXPR_CALL,      /* of `function` */
  EXPR_QUIRK,     /* a call of `quirk` */
  EXPR_OUTSIDE,   /* a call of `impl`: an intrinsic, an external function or assembly */
  EXPR_HOOK,      /* `index` is a Hook */
  EXPR_INVARIANT, /* a hint for the prover, whose operand is no part of the code */
  EXPR_THROW,     /* the type `text`, and `reason` */
  /* The rest exist only while a body is being typed. */
  EXPR_NIL,
  EXPR_LUA,   /* a table, function or handle, kept at `index` */
  EXPR_UNSET, /* an argument of a quirk that has no signature */
  EXPR_ERROR
} ExprKind;

/* The read-modify-write operations: each one's name after `q.atomic_`, and LLVM's operation for signed integers,
 * unsigned ones and floats. None takes a type that has None. */
// clang-format off
#define BODY_ATOMICS(X) \
  X(EXCHANGE, "exchange", Xchg, Xchg,     Xchg) \
  X(ADD,      "add",      Add,  Add,      FAdd) \
  X(SUB,      "sub",      Sub,  Sub,      FSub) \
  X(MIN,      "min",      Min,  UMin,     FMin) \
  X(MAX,      "max",      Max,  UMax,     FMax) \
  X(AND,      "and",      And,  And,      None) \
  X(OR,       "or",       Or,   Or,       None) \
  X(XOR,      "xor",      Xor,  Xor,      None) \
  X(NAND,     "nand",     Nand, Nand,     None) \
  X(INC,      "inc",      None, UIncWrap, None) \
  X(DEC,      "dec",      None, UDecWrap, None)
// clang-format on

#define AS_ATOMIC(id, ...) ATOMIC_##id,
typedef enum { BODY_ATOMICS(AS_ATOMIC) ATOMIC_CAS, ATOMIC_FENCE } Atomic;
#undef AS_ATOMIC
/* Loops run from ORDER_RELAXED to ORDER_SEQ_CST. */
typedef enum { ORDER_NONE, ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_ACQ_REL, ORDER_SEQ_CST } Ordering;

typedef struct Expr Expr;
typedef VEC(const Expr *) Exprs;

struct Expr {
  ExprKind kind;
  const Type *type; /* NULL if it gives nothing; a tuple if it gives several values */
  const char *at;   /* in its function's source */
  Exprs operands;
  union {
    struct {
      Uint128 bits;
      Literal literal;
    };
    struct {
      const char *text, *reason;
    };
    struct {
      size_t index;
      Ordering ordering;
      Reach reach;
    };
    Op op;
    const Local *local;
    struct Function *function;
    const Quirk *quirk;
    const Impl *impl;
    const ConstantTable *table;
  };
  /* While it is being typed: */
  bool loose;          /* it is made of literals, and `type` is only what it becomes if nothing asks for another */
  bool hinted;         /* that default comes from T.max or the like */
  bool effects;        /* it may throw, touch memory or not end */
  bool chosen;         /* it is the `a` of `c and a`, where c is known to hold */
  struct Guess *guess; /* its type is that of a literal which had to be given one; see guess.c */
};

typedef struct Stmt Stmt;
typedef VEC(Stmt) Block;

typedef enum { STMT_EVALUATE, STMT_IF, STMT_LOOP, STMT_BREAK, STMT_RETURN } StmtKind;

struct Stmt {
  StmtKind kind;
  const Expr *value; /* what is evaluated; the condition */
  Block body, otherwise;
  Exprs *results;
  bool ends; /* a loop that turns only so often, whatever its body does */
};

/* A quirk's side, or a helper at the types and constants of one call. */
typedef struct Function {
  const char *name; /* of a helper */
  const Source *source;
  const char *start, *end;
  const Signature *signature;
  VEC(Local *) locals; /* the parameters first */
  Block body;
  bool returns; /* on some path */
  bool failed;
  struct Instance *instance; /* while it is being typed */
} Function;

/* Types a Lua function the first time that it is asked for. NULL if it has an error, which is reported once. */
const Function *body_of(const Program *program, Impl *impl, Diags *diags);
/* For ScriptOptions. */
bool body_compile(const Program *program, Impl *impl, Diags *diags, bool last_chance);
bool body_fold(const char *spelling, const struct Constant *a, const struct Constant *b, struct Constant *result);
Strings body_builtin_names(Arena *arena);

/* LLVM's name, from BODY_ATOMICS, for a read-modify-write operation on a type. */
const char *body_atomic_update(size_t atomic, const Type *type);
/* A comparison that fails writes nothing, so it releases nothing. */
static inline Ordering body_failing_order(Ordering order) {
  return order == ORDER_RELEASE ? ORDER_RELAXED : order == ORDER_ACQ_REL ? ORDER_ACQUIRE : order;
}

/* Calls `visit` on each expression of the function, operands first, but not on those of the functions it calls, nor
 * within a hint. Gives whether the function has a loop that may not end. */
bool body_walk(const Function *function, void (*visit)(const Expr *expr, void *data), void *data);

#endif
