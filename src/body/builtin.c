/* The built-in functions that are not arithmetic: throws, casts, addresses, hints, atomics and the back end's hooks. */
#include "body/typer.h"

typedef struct Builtin {
  const char *name;
  size_t least, most; /* arguments */
  const Expr *(*rule)(Typer *typer, const struct Builtin *builtin, Exprs arguments, const char *at);
  size_t variant;
} Builtin;

static const char *constant_string(Typer *typer, const Expr *expr, const char *role) {
  if (expr->kind == EXPR_STRING)
    return expr->text;
  if (expr->kind == EXPR_NIL && typer_forgives_nil(typer))
    typer_failed(typer);
  else
    typer_reject(typer, expr->at, "write a literal, or an upvalue that holds one", "%s is a constant string, not %s",
                 role, typer_describe(typer, expr));
  return NULL;
}

static void report_unknown_exception(Typer *typer, const char *type, const char *at) {
  Strings known = {0};
  EACH (exception, typer->program->exceptions)
    PUSH(typer->arena, known, (*exception)->name);
  const char *nearest = strings_nearest(known, type);
  Diagnostic *error = typer_error(typer, "unknown-exception", at, "there is no exception type `%s`", type);
  if (nearest)
    diag_help(typer->diags, error, "did you mean `%s`? If not, declare it with q.exception(\"%s\")", nearest, type);
  else if (strchr(type, ' '))
    diag_help(typer->diags, error,
              "the type and the reason are separate: q.throw(\"DomainError\", \"what went wrong\")");
  else
    diag_help(typer->diags, error, "declare it with q.exception(\"%s\")", type);
  typer->saw_unknown = true;
}

static const Expr *type_throw(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  (void)builtin;
  Expr *expr = typer_make(typer, EXPR_THROW, &type_never, at, NULL, NULL);
  expr->text = constant_string(typer, arguments.items[0], "an exception's type");
  expr->reason = arguments.count > 1 ? constant_string(typer, arguments.items[1], "an exception's reason") : "";
  if (expr->text && !program_exception(typer->program, expr->text))
    report_unknown_exception(typer, expr->text, arguments.items[0]->at);
  return expr; /* even after an error, so that what follows is known not to be reached */
}

static bool is_address(const Type *type) { return type->kind == TYPE_POINTER || type->kind == TYPE_CSTRING; }

/* How many bits q.bitcast keeps of it, or 0. An f80 counts with its padding, which reads as zeros. */
static size_t cast_bits(const Type *type) {
  const bool is_cast = type_is_number(type_scalar(type)) || is_address(type);
  return is_cast ? 8 * (type->lane ? type->lane->size * type->length : type->size) : 0;
}

static bool can_cast(const Type *from, const Type *to) {
  const bool needs_integer = is_address(from) || is_address(to) || from == &type_f80 || to == &type_f80;
  const bool has_integer = from->kind == TYPE_INT || to->kind == TYPE_INT || (is_address(from) && is_address(to));
  return cast_bits(from) == cast_bits(to) && (has_integer || !needs_integer || from == to);
}

static const Expr *type_bitcast(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  (void)builtin;
  const Type *type = typer_handle(typer, arguments.items[0], HANDLE_TYPE);
  if (!type || !cast_bits(type))
    return typer_reject(typer, arguments.items[0]->at,
                        "write q.bitcast(T, x), where T is a number, vector or pointer type", "cannot bitcast to %s",
                        typer_describe(typer, arguments.items[0]));
  const Expr *value = typer_value(typer, arguments.items[1]);
  const unsigned bits = (unsigned)cast_bits(type);
  const Type *integer = type_integer(bits, value->kind == EXPR_NUMBER && value->literal.negative);
  if (value->loose && value->type->kind == TYPE_INT && integer)
    value = typer_as(typer, value, integer, "this");
  else if (value->loose)
    value = typer_as(typer, value, bits == 16 ? &type_f16 : bits == 32 ? &type_f32 : &type_f64, "this");
  if (expr_failed(value) || can_cast(value->type, type))
    return typer_make(typer, EXPR_BITCAST, type, at, value, NULL);
  return typer_reject(typer, at, "both types must have one size; T(x) converts the value instead",
                      "cannot bitcast %s to %s", value->type->name, type->name);
}

static const Expr *type_typeof(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  (void)builtin;
  handle_push(typer->L, HANDLE_TYPE, typer_value(typer, arguments.items[0])->type);
  return typer_pop(typer, at);
}

static const Expr *type_address(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  (void)builtin;
  const Expr *place = arguments.items[0];
  if (place->kind == EXPR_LOAD && !place->ordering)
    return place->operands.items[0];
  return typer_reject(typer, at, "write q.address(p[i]) or q.address(p.field)",
                      "only what a pointer leads to has an address");
}

static const Expr *type_hook(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  Expr *expr = typer_make(typer, EXPR_HOOK, arguments.count ? &type_u32 : NULL, at, NULL, NULL);
  expr->index = builtin->variant;
  if (!arguments.count)
    return expr;
  const Expr *dimension = typer_as(typer, arguments.items[0], &type_u32, "a dimension");
  if (dimension->kind == EXPR_NUMBER && dimension->bits > 2)
    return typer_reject(typer, dimension->at, "x, y and z are 0, 1 and 2", "there is no such dimension");
  typer_add_operand(typer, expr, dimension);
  return expr;
}

enum { ACCESS_LOAD = ATOMIC_FENCE + 1, ACCESS_STORE };

static Ordering read_ordering(Typer *typer, const Builtin *builtin, Exprs arguments) {
  static const char *const names[] = {NULL, "relaxed", "acquire", "release", "acq_rel", "seq_cst"};
  if (arguments.count == builtin->least)
    return ORDER_SEQ_CST;
  const Expr *last = arguments.items[builtin->least];
  const char *name = constant_string(typer, last, "an ordering");
  Strings allowed = {0};
  for (Ordering order = ORDER_RELAXED; name && order <= ORDER_SEQ_CST; order++) {
    const bool acquires = order == ORDER_ACQUIRE || order == ORDER_ACQ_REL;
    const bool releases = order == ORDER_RELEASE || order == ORDER_ACQ_REL;
    if ((builtin->variant == ACCESS_LOAD && releases) || (builtin->variant == ACCESS_STORE && acquires) ||
        (builtin->variant == ATOMIC_FENCE && order == ORDER_RELAXED))
      continue;
    if (string_equal(names[order], name))
      return order;
    PUSH(typer->arena, allowed, names[order]);
  }
  if (name)
    diag_suggest(typer->diags, typer_error(typer, "type", last->at, "`q.%s` has no ordering `%s`", builtin->name, name),
                 name, allowed);
  return ORDER_SEQ_CST;
}

static Reach read_reach(Typer *typer, const Builtin *builtin, Exprs arguments) {
  const Expr *last = arguments.count == builtin->most ? arguments.items[arguments.count - 1] : NULL;
  const char *name = last ? constant_string(typer, last, "a scope") : NULL;
  for (Reach reach = 0; reach < REACH_COUNT; reach++)
    if (string_equal(program_reach_names[reach], name))
      return reach;
  if (name)
    diag_suggest(typer->diags, typer_error(typer, "type", last->at, "there is no scope `%s`", name), name,
                 strings_copy(typer->arena, program_reach_names));
  return REACH_SYSTEM;
}

const char *body_atomic_update(size_t atomic, const Type *type) {
#define X(id, name, for_signed, for_unsigned, for_float) {#for_signed, #for_unsigned, #for_float},
  static const char *const operations[][3] = {BODY_ATOMICS(X)};
#undef X
  return operations[atomic][type->kind == TYPE_FLOAT ? 2 : !type->is_signed];
}

static bool atomic_takes(size_t variant, const Type *type) {
  if (!type_is_number(type) || type->bits > 64)
    return false;
  return variant >= ATOMIC_CAS || !string_equal(body_atomic_update(variant, type), "None");
}

static const Expr *type_atomic(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  const size_t variant = builtin->variant;
  const ExprKind kind = variant == ACCESS_LOAD ? EXPR_LOAD : variant == ACCESS_STORE ? EXPR_STORE : EXPR_ATOMIC;
  Expr *expr = typer_make(typer, kind, NULL, at, NULL, NULL);
  expr->index = variant;
  expr->ordering = read_ordering(typer, builtin, arguments);
  expr->reach = read_reach(typer, builtin, arguments);
  if (variant == ATOMIC_FENCE)
    return expr;
  const Expr *pointer = typer_firm(typer, arguments.items[0]);
  const Type *element = pointer->type->element;
  if (expr_failed(pointer))
    return pointer;
  const char *wanted = atomic_takes(variant, &type_f32)   ? "a number"
                       : atomic_takes(variant, &type_i32) ? "an integer"
                                                          : "an unsigned integer";
  if (pointer->type->kind != TYPE_POINTER || !atomic_takes(variant, element) ||
      (pointer->type->space == SPACE_CONSTANT && variant != ACCESS_LOAD))
    return typer_reject(
        typer, pointer->at,
        arena_printf(typer->arena, "pass a pointer to %s of up to 64 bits, such as q.address(p.field)", wanted),
        "`q.%s` does not take %s", builtin->name, pointer->type->name);
  expr->type = kind == EXPR_STORE ? NULL : element;
  typer_add_operand(typer, expr, pointer);
  for (size_t i = 1; i < builtin->least; i++)
    typer_add_operand(typer, expr, typer_as(typer, arguments.items[i], element, "this value"));
  return expr;
}

typedef struct {
  Arena *arena;
  Table callers, checked;
  bool is_impure;
} Purity;

/* A proof runs a hint and the device does not, so it may have no effect but a throw, and must end. */
static void check_purity(const Expr *expr, void *data) {
  Purity *purity = data;
  purity->is_impure |= expr->kind >= EXPR_LOAD && expr->kind <= EXPR_HOOK && expr->kind != EXPR_CALL;
  if (expr->kind != EXPR_CALL || purity->is_impure || table_get_at(&purity->checked, expr->function))
    return;
  purity->is_impure = expr->function->instance || table_get_at(&purity->callers, expr->function);
  table_put_at(purity->arena, &purity->callers, expr->function, purity);
  const bool may_not_end = !purity->is_impure && body_walk(expr->function, check_purity, purity);
  purity->is_impure |= may_not_end;
  table_put_at(purity->arena, &purity->checked, expr->function, purity);
}

static const Expr *type_invariant(Typer *typer, const Builtin *builtin, Exprs arguments, const char *at) {
  (void)builtin;
  if (!typer->instance->may_hint)
    return typer_reject(typer, at, "move it to the start of the loop that it is about",
                        "`q.invariant` comes first in a loop's body");
  Stmt whole = {.kind = STMT_EVALUATE, .value = typer_condition(typer, arguments.items[0])};
  Purity purity = {.arena = typer->arena};
  body_walk(&(Function){.body = {&whole, 1, 1}}, check_purity, &purity);
  if (purity.is_impure)
    return typer_reject(typer, at, "it may use locals, arithmetic, and helpers that have no `while` and do not recur",
                        "an invariant cannot use memory, call a quirk or external code, or fail to end");
  return typer_make(typer, EXPR_INVARIANT, NULL, at, whole.value, NULL);
}

static const Builtin builtins[] = {{"throw", 1, 2, type_throw, 0},
                                   {"bitcast", 2, 2, type_bitcast, 0},
                                   {"typeof", 1, 1, type_typeof, 0},
                                   {"address", 1, 1, type_address, 0},
                                   {"invariant", 1, 1, type_invariant, 0},
                                   {"local_id", 1, 1, type_hook, HOOK_LOCAL_ID},
                                   {"group_id", 1, 1, type_hook, HOOK_GROUP_ID},
                                   {"group_size", 1, 1, type_hook, HOOK_GROUP_SIZE},
                                   {"group_count", 1, 1, type_hook, HOOK_GROUP_COUNT},
                                   {"barrier", 0, 0, type_hook, HOOK_BARRIER},
                                   {"atomic_load", 1, 3, type_atomic, ACCESS_LOAD},
                                   {"atomic_store", 2, 4, type_atomic, ACCESS_STORE},
                                   {"atomic_cas", 3, 5, type_atomic, ATOMIC_CAS},
                                   {"fence", 0, 2, type_atomic, ATOMIC_FENCE},
#define X(id, name, ...) {"atomic_" name, 2, 4, type_atomic, ATOMIC_##id},
                                   BODY_ATOMICS(X)
#undef X
};

const Expr *typer_builtin(Typer *typer, const char *name, Exprs arguments, const char *at) {
  const char *called = arena_printf(typer->arena, "q.%s", name);
  for (const Builtin *builtin = builtins; builtin < builtins + COUNT(builtins); builtin++)
    if (string_equal(builtin->name, name))
      return typer_arity(typer, called, arguments, builtin->least, builtin->most, at)
                 ? builtin->rule(typer, builtin, arguments, at)
                 : typer_failed(typer);
  Op op = (Op)OP_FIRST_FUNCTION;
  while (!string_equal(op_infos[op].name, name))
    op++;
  const size_t arity = op_infos[op].arity;
  return typer_arity(typer, called, arguments, arity, arity, at) ? typer_op(typer, op, arguments, at)
                                                                 : typer_failed(typer);
}

Strings body_builtin_names(Arena *arena) {
  Strings names = {0};
  for (size_t op = OP_FIRST_FUNCTION; op < OP_COUNT; op++)
    PUSH(arena, names, op_infos[op].name);
  for (size_t i = 0; i < COUNT(builtins); i++)
    PUSH(arena, names, builtins[i].name);
  return names;
}
