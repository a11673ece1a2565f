/* The parts of the typer: value.c (Lua's values and their types), operator.c, expr.c, lanes.c, call.c, builtin.c,
 * stmt.c, assign.c, loop.c, guess.c (types that are found by use) and body.c (whole functions).
 *
 * Typing is partial evaluation. Upvalues are read from the closure, what depends on them alone is folded, and a branch
 * that such a condition rules out is not typed. An error gives an EXPR_ERROR, which every rule accepts in silence. */
#ifndef FOIBLE_BODY_TYPER_H
#define FOIBLE_BODY_TYPER_H

#include "body/body.h"
#include "body/syntax.h"
#include "script/forms/handle.h"

/* What is known at a point of a function. */
typedef struct {
  bool reachable;
  uint64_t unset; /* the locals declared without a value that may still have none, by Binding.unset_bit */
} Flow;

/* What a variable stands for: a constant, a loose expression, or an EXPR_LOCAL. */
typedef struct {
  const Expr *value; /* NULL until a local declared without a value is assigned */
  uint64_t unset_bit;
} Binding;

/* What earlier passes over a body have found out about a value that is made of literals. */
typedef struct Guess {
  const Type *type; /* NULL while it has its default */
  const Type *met;  /* the first type that it was used with in this pass */
  int line;         /* of that use */
  const char *name; /* of its variable, or NULL */
  bool indexes;     /* it was used as the key of a Lua table */
  bool counts;      /* it is stepped as an integer */
  bool varies;      /* of a parameter: a recursion never runs out of constants for it, so it is passed at run time */
} Guess;

typedef struct {
  Table by_key;
  VEC(Guess *) all;
} Guesses;

typedef struct {
  Exprs *values;
  const char *at;
} Return;

/* A function that is being typed. */
typedef struct Instance {
  Function *function;
  const Syntax *syntax;
  const Expr *closure;
  Bytes key; /* tells it from the function's other instances, in every pass */
  Exprs arguments;
  Types params;
  VEC(Guess *) result_guesses;
  struct Instance *caller;
  const char *called_at;
  Binding *bindings;
  unsigned unset_count;
  Flow flow;
  Flow *after_loop;
  Block *block; /* where statements go */
  VEC(Return) returns;
  bool may_hint;   /* a loop's body has had nothing but hints so far */
  bool branches;   /* on something that is known only at run time */
  bool flexible;   /* it returns only literals, so each caller chooses its result's type */
  Exprs *constant; /* its results, if it does nothing but return constants */
} Instance;

typedef struct {
  lua_State *L;
  Arena *arena;
  Program *program;
  Diags *diags;
  const Impl *impl;
  int kept;    /* the stack index of a table that holds the values of EXPR_LUA */
  int earlier; /* the stack index of Impl.earlier, or 0 */
  Instance *instance;
  Table helpers;
  Guesses *guesses;
  bool again; /* another pass may get further */
  size_t depth, size;
  bool exhausted;   /* a limit was reported */
  bool saw_unknown; /* something was used that the script may yet define */
} Typer;

/* body.c */
Diagnostic *typer_error(Typer *typer, const char *code, const char *at, const char *format, ...) PRINTF_LIKE(4, 5);
/* Reports a type error with its help, and gives an EXPR_ERROR. */
const Expr *typer_reject(Typer *typer, const char *at, const char *help, const char *format, ...) PRINTF_LIKE(4, 5);
const Expr *typer_unsupported(Typer *typer, const char *at, const char *what, const char *help);
const Expr *typer_metamethod(Typer *typer, const char *event, const char *at);
/* Notes a nil that the script may yet fill in. True if an error has ended it first, and this is no further one. */
bool typer_forgives_nil(Typer *typer);
/* Guards a recursion: if this gives true, decrement `depth` afterwards. */
bool typer_descend(Typer *typer, const char *at);
/* The helper at these arguments, whose result is `wanted` if that is not NULL. NULL after an error. */
Function *typer_helper(Typer *typer, const Expr *closure, const char *name, Exprs arguments, const Type *wanted,
                       const char *at);

/* value.c */
Expr *typer_make(Typer *typer, ExprKind kind, const Type *type, const char *at, const Expr *first, const Expr *second);
void typer_add_operand(Typer *typer, Expr *expr, const Expr *operand);
Expr *typer_copy(Typer *typer, const Expr *expr, const char *at);
const Expr *typer_failed(Typer *typer);
const Expr *typer_boolean(Typer *typer, bool truth, const char *at);
/* `hint` may be NULL. */
const Expr *typer_literal(Typer *typer, Literal literal, const Type *hint, const char *at);
const Expr *typer_string(Typer *typer, const char *text, const char *at);
const Expr *typer_constant(Typer *typer, const Constant *constant, const char *at);
/* Pops a Lua value. */
const Expr *typer_pop(Typer *typer, const char *at);
/* Pushes a constant as a Lua value; false, with nothing pushed, if it is none. */
bool typer_push(Typer *typer, const Expr *expr);
/* NULL if the expression is no handle of this kind. */
const void *typer_handle(Typer *typer, const Expr *expr, HandleKind kind);
const char *typer_describe(Typer *typer, const Expr *expr);
/* Whether it is known when the body is compiled, and has no type of its own. */
bool typer_is_static(const Expr *expr);
/* The expression if it is one value that can exist at run time; else an error. It may be loose. */
const Expr *typer_value(Typer *typer, const Expr *expr);
/* The same, with its default type if it is loose. */
const Expr *typer_firm(Typer *typer, const Expr *expr);
/* The expression as a value of `type`, which a loose one takes and any other must have. `role` is for the error. */
const Expr *typer_as(Typer *typer, const Expr *expr, const Type *type, const char *role);
/* The one among these values whose type they will all take. */
const Expr *typer_leader(Exprs values);
/* As typer_as, with the type of `leader`. */
const Expr *typer_like(Typer *typer, const Expr *expr, const Expr *leader, const char *role);
/* T(x) */
const Expr *typer_convert(Typer *typer, const Expr *expr, const Type *type, const char *at);
/* The same for a firm value that is known to convert. */
const Expr *typer_conversion(Typer *typer, const Expr *expr, const Type *type, const char *at);

/* lanes.c */
const Expr *typer_lane(Typer *typer, const Expr *vector, const Expr *key, const char *at);
const Expr *typer_look_up(Typer *typer, const ConstantTable *table, const Expr *key, const char *at);
/* V(x) and V(x, y, ...) */
const Expr *typer_vector(Typer *typer, const Type *type, Exprs arguments, const char *at);

/* guess.c */
/* The guess for a place in an instance or, if that is NULL, in all of them. */
Guess *typer_guess(Typer *typer, const Instance *instance, const char *at, size_t index);
/* The expression, with its type put down to `guess`, which may be NULL. */
const Expr *typer_guessed(Typer *typer, const Expr *expr, Guess *guess);
/* As typer_firm, but a loose expression gets the type that earlier passes found for the place `at`. */
const Expr *typer_default(Typer *typer, const Expr *expr, const char *at, const char *name);
/* Notes that the expression is used where `type` is needed. */
void typer_meet(Typer *typer, const Expr *expr, const Type *type);
/* After a pass with errors. False if nothing new was found. */
bool guesses_adopt(Guesses *guesses);

/* operator.c */
const Expr *typer_op(Typer *typer, Op op, Exprs operands, const char *at);
const Expr *typer_op2(Typer *typer, Op op, const Expr *a, const Expr *b, const char *at);
const Expr *typer_select(Typer *typer, const Expr *condition, const Expr *then, const Expr *otherwise, const char *at);
const Expr *typer_not(Typer *typer, const Expr *condition, const char *at);
/* A bool, which is an EXPR_NUMBER if the condition is known. */
const Expr *typer_condition(Typer *typer, const Expr *expr);
const Expr *typer_operator(Typer *typer, const Node *node);

/* expr.c */
/* Its first value, if it has several. */
const Expr *typer_expr(Typer *typer, const Node *node);
/* The same, but it may be the `c and a` of a conditional that still lacks its `or b`. */
const Expr *typer_operand(Typer *typer, const Node *node);
/* The function of `object:name`. */
const Expr *typer_method(Typer *typer, const Expr *object, const Node *name);
/* As in Lua, only a last call gives all its values. */
Exprs typer_exprs(Typer *typer, Nodes nodes);

/* call.c */
/* An expression that may give no value, or several. `constants` is set instead if they are known and several. */
const Expr *typer_call(Typer *typer, const Node *node, Exprs *constants);
bool typer_arity(Typer *typer, const char *name, Exprs arguments, size_t least, size_t most, const char *at);
/* Types a loose EXPR_CALL. */
const Expr *typer_recall(Typer *typer, const Expr *call, const Type *type);

/* builtin.c */
const Expr *typer_builtin(Typer *typer, const char *name, Exprs arguments, const char *at);

/* stmt.c */
void typer_emit(Typer *typer, Stmt stmt);
/* Emits the expression for its effects. */
void typer_evaluate(Typer *typer, const Expr *expr);
void typer_statements(Typer *typer, const Node *block);
/* What is known where two paths meet. */
Flow flow_join(Flow a, Flow b);

/* assign.c */
Local *typer_local(Typer *typer, const char *name, const Type *type);
const Expr *typer_read(Typer *typer, const Local *local, const char *at);
const Expr *typer_bind(Typer *typer, const Local *local, const Expr *value);
/* Evaluates a firm value now, into a new local, and gives an expression that reads it. */
const Expr *typer_keep(Typer *typer, const char *name, const Expr *value);
void typer_declare(Typer *typer, const Variable *variable, const Expr *value);
void typer_store(Typer *typer, const Expr *target, const Expr *value);
void typer_declaration(Typer *typer, const Node *node);
void typer_assignment(Typer *typer, const Node *node);

/* loop.c */
void typer_break(Typer *typer);
/* `while` and `repeat` */
void typer_conditional_loop(Typer *typer, const Node *node);
void typer_for(Typer *typer, const Node *node);

static inline bool expr_failed(const Expr *expr) { return expr->kind == EXPR_ERROR; }
static inline bool expr_is_literal(const Expr *expr) { return expr->kind == EXPR_NUMBER && expr->loose; }
static inline bool expr_is_undecided(const Expr *expr) { return expr->guess && !expr->guess->type; }
/* Whether it is a recursive call that comes before any `return`, and so may have any type. */
static inline bool expr_is_unknown(const Expr *expr) {
  return expr->kind == EXPR_CALL && expr->loose && !expr->function->instance->returns.count;
}
static inline bool type_is_number(const Type *type) { return type->kind == TYPE_INT || type->kind == TYPE_FLOAT; }
static inline bool type_is_tuple(const Type *type) { return type && type->fields.count && !type->fields.items[0].name; }

#endif
