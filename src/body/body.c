/* Whole functions: a quirk's side at its signature, and helpers at the arguments of each call. */
#include "body/typer.h"

#include "script/sandbox/chunk.h"
#include "script/sandbox/sandbox.h"

enum { LONGEST_CALL_TRACE = 6, MOST_PASSES = 32 };

static Diagnostic *report(Typer *typer, const char *code, const char *at, const char *message) {
  Diags *diags = typer->diags;
  const Instance *instance = typer->instance;
  Diagnostic *error = diag_error(diags, code, source_place(instance->syntax->source, at), "%s", message);
  for (size_t shown = 0; instance->caller; instance = instance->caller)
    if (shown++ < LONGEST_CALL_TRACE)
      diag_note(diags, error, source_place(instance->caller->syntax->source, instance->called_at),
                "in this call of `%s`", instance->function->name);
  const Quirk *quirk = typer->impl->quirk;
  if (quirk) {
    diag_note(diags, error, quirk->place, "in `%s`%s%s", quirk->name, quirk->signature ? " " : "",
              quirk->signature ? quirk->signature->text : "");
    diag_notes(diags, error, quirk->trace);
  }
  typer_failed(typer);
  return error;
}

Diagnostic *typer_error(Typer *typer, const char *code, const char *at, const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *message = arena_vprintf(typer->arena, format, args);
  va_end(args);
  return report(typer, code, at, message);
}

const Expr *typer_reject(Typer *typer, const char *at, const char *help, const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *message = arena_vprintf(typer->arena, format, args);
  va_end(args);
  if (!typer->exhausted)
    report(typer, "type", at, message)->help = help;
  return typer_failed(typer);
}

const Expr *typer_unsupported(Typer *typer, const char *at, const char *what, const char *help) {
  typer_error(typer, "unsupported", at, "a body cannot %s", what)->help = help;
  return typer_failed(typer);
}

const Expr *typer_metamethod(Typer *typer, const char *event, const char *at) {
  return typer_unsupported(typer, at, arena_printf(typer->arena, "run this table's `%s`", event),
                           "do this outside the body, and use the result");
}

bool typer_forgives_nil(Typer *typer) {
  typer->saw_unknown = true;
  return typer->program->script->cut_short;
}

/* In `count(n >> 1, total + 1)` each call has a new constant, and only the run-time `n` ends the recursion. */
static void find_varying_constants(Typer *typer) {
  const Instance *inner = typer->instance->caller;
  const Instance *outer = inner ? inner->caller : NULL;
  while (outer && outer->syntax != inner->syntax)
    outer = outer->caller;
  for (size_t i = 0; outer && outer->branches && i < inner->arguments.count && i < outer->arguments.count; i++) {
    const Expr *a = inner->arguments.items[i];
    const Expr *b = outer->arguments.items[i];
    if (expr_is_literal(a) && expr_is_literal(b) &&
        (a->literal.lua != b->literal.lua || a->literal.real != b->literal.real)) {
      typer_guess(typer, NULL, inner->syntax->start, i)->varies = true;
      typer->again = true;
    }
  }
}

bool typer_descend(Typer *typer, const char *at) {
  const Limits *limits = &typer->program->script->options.limits;
  const Limit limit = typer->depth >= limits->most[LIMIT_NESTING] ? LIMIT_NESTING : LIMIT_BODY;
  sandbox_charge(typer->L, 1);
  if (!typer->exhausted && (limit == LIMIT_NESTING || typer->size > limits->most[LIMIT_BODY])) {
    report(typer, "limit", at, limits_complaint(limit))->help = limits_advice(limits, limit, typer->arena);
    typer->exhausted = true;
    find_varying_constants(typer);
  }
  if (typer->exhausted)
    typer_failed(typer);
  else
    typer->depth++;
  return !typer->exhausted;
}

/* NULL for a whole chunk. */
static const Syntax *syntax_of(Typer *typer, const Expr *closure) {
  ChunkOrigin origin;
  typer_push(typer, closure);
  const bool found = chunk_origin(typer->L, -1, &origin);
  lua_pop(typer->L, 1);
  if (!found)
    return NULL;
  Table *parsed = &typer->program->script->syntaxes;
  const Syntax *syntax = table_get_at(parsed, origin.keyword);
  if (!syntax) {
    syntax = syntax_parse(typer->arena, origin.source, origin.keyword);
    table_put_at(typer->arena, parsed, origin.keyword, (void *)syntax);
  }
  return syntax;
}

static Instance *enter(Typer *typer, const Expr *closure, const Syntax *syntax, const char *name,
                       const char *called_at) {
  Function *function = NEW(typer->arena, Function);
  Instance *instance = NEW(typer->arena, Instance);
  *function = (Function){
      .name = name, .source = syntax->source, .start = syntax->start, .end = syntax->end, .instance = instance};
  *instance = (Instance){.function = function,
                         .syntax = syntax,
                         .closure = closure,
                         .caller = typer->instance,
                         .called_at = called_at,
                         .bindings = NEW_ARRAY(typer->arena, Binding, syntax->variables.count),
                         .flow.reachable = true,
                         .block = &function->body};
  return typer->instance = instance;
}

static void add_param(Typer *typer, size_t position, const Type *type, Guess *guess) {
  Instance *instance = typer->instance;
  const Variable *variable =
      position < instance->syntax->param_count ? instance->syntax->variables.items[position] : NULL;
  Local *local = typer_local(typer, variable ? variable->name : "_", type);
  local->guess = guess;
  PUSH(typer->arena, instance->params, type);
  if (variable)
    instance->bindings[position].value = typer_read(typer, local, variable->at);
}

/* A constant argument is no parameter. If the helper assigns to it, it becomes a local with that first value. */
static void bind_constant(Typer *typer, size_t position, const Expr *constant) {
  Instance *instance = typer->instance;
  const Variable *variable = instance->syntax->variables.items[position];
  Binding *binding = &instance->bindings[position];
  binding->value = typer_copy(typer, constant, variable->at);
  if (!variable->assigned)
    return;
  const Expr *value = typer_default(typer, binding->value, variable->at, variable->name);
  Local *local = typer_local(typer, variable->name, value->type);
  local->guess = value->guess;
  PUSH(typer->arena, instance->function->body, {.kind = STMT_EVALUATE, .value = typer_bind(typer, local, value)});
  binding->value = expr_failed(value) ? value : typer_read(typer, local, variable->at);
}

static void type_body(Typer *typer) {
  Instance *instance = typer->instance;
  typer_statements(typer, instance->syntax->body);
  instance->function->returns = instance->flow.reachable || instance->returns.count;
  if (!instance->flow.reachable || instance->function->failed)
    return;
  Exprs *nothing = NEW(typer->arena, Exprs);
  PUSH(typer->arena, instance->returns, {nothing, instance->syntax->end});
  PUSH(typer->arena, instance->function->body, {.kind = STMT_RETURN, .results = nothing});
}

static void reject_return(Typer *typer, const Return *site, const Signature *signature) {
  const size_t count = site->values->count;
  const Quirk *quirk = typer->instance->caller ? NULL : typer->impl->quirk;
  if (count && expr_failed(site->values->items[count - 1]))
    return;
  if (quirk && !quirk->signature)
    typer_reject(typer, site->at, "give it a `sig`, or end every path with q.throw",
                 "`%s` has no `sig`, so it must only throw, but it can return here", quirk->name);
  else if (signature->never)
    typer_reject(typer, site->at, "end every path with q.throw", "this can return, though its result is `never`");
  else
    typer_reject(typer, site->at,
                 count ? "return one value for each result" : "end every path with a result, or with q.throw",
                 "this returns %zu value%s, where %s needs %zu", count, count == 1 ? "" : "s", signature->text,
                 signature->results.count);
}

static void check_returns(Typer *typer, const Signature *signature) {
  const Instance *instance = typer->instance;
  EACH (site, instance->returns) {
    Exprs *values = site->values;
    if (signature->never || values->count != signature->results.count) {
      reject_return(typer, site, signature);
      continue;
    }
    for (size_t i = 0; i < values->count; i++) {
      Guess *guess = i < instance->result_guesses.count ? instance->result_guesses.items[i] : NULL;
      const Expr result = {.type = signature->results.items[i], .guess = guess};
      values->items[i] = typer_like(typer, values->items[i], &result, "this result");
    }
  }
}

/* The value that gives a result its type, among the returns seen so far; NULL if there is none. */
static const Expr *leading_result(Typer *typer, const Instance *instance, size_t index) {
  Exprs candidates = {0};
  EACH (site, instance->returns) {
    const Expr *value = index < site->values->count ? site->values->items[index] : NULL;
    if (value && value->type && value->type != &type_error)
      PUSH(typer->arena, candidates, value);
  }
  return instance->returns.count ? typer_leader(candidates) : NULL;
}

/* The helper's signature, by the returns seen so far. One result that has no type is the caller's to choose; several
 * are guessed. */
static const Signature *infer(Typer *typer, Instance *instance, bool finished) {
  Types results = {0};
  size_t count = instance->returns.count || finished ? 0 : instance->syntax->most_results;
  EACH (site, instance->returns)
    count = site->values->count > count ? site->values->count : count;
  instance->flexible = false;
  instance->result_guesses.count = 0;
  for (size_t i = 0; i < count; i++) {
    const Expr *leader = leading_result(typer, instance, i);
    const bool loose = !leader || leader->loose;
    Guess *guess = !loose ? leader->guess : count > 1 ? typer_guess(typer, instance, instance->syntax->end, i) : NULL;
    instance->flexible = loose && count == 1;
    PUSH(typer->arena, instance->result_guesses, guess);
    PUSH(typer->arena, results, loose && guess && guess->type ? guess->type : leader ? leader->type : &type_i64);
  }
  if (!instance->returns.count && finished)
    PUSH(typer->arena, results, &type_never);
  return type_signature(&typer->program->types, instance->params, results);
}

/* What a recursive call took for its results was wrong: the next pass can know better. */
static void correct_results(Typer *typer, const Instance *instance) {
  const Types results = instance->function->signature->results;
  for (size_t i = 0; i < results.count; i++) {
    Guess *guess = typer_guess(typer, instance, instance->syntax->end, i);
    guess->met = results.items[i] == &type_error ? guess->met : results.items[i];
  }
  typer_reject(typer, instance->syntax->start, "put first a `return` whose values all have types, as in q.i32(0)",
               "the results of the recursive `%s` are not known where it calls itself", instance->function->name);
}

static Exprs *constant_results(const Instance *instance) {
  const Block *body = &instance->function->body;
  if (instance->params.count || body->count != 1 || body->items[0].kind != STMT_RETURN ||
      !body->items[0].results->count)
    return NULL;
  EACH (value, *body->items[0].results)
    if (!typer_is_static(*value))
      return NULL;
  return body->items[0].results;
}

static void finish_helper(Typer *typer, Instance *instance, const Type *wanted) {
  Function *function = instance->function;
  const Signature *assumed = instance->flexible ? NULL : function->signature; /* by a recursive call */
  instance->constant = wanted ? NULL : constant_results(instance);
  if (!wanted)
    function->signature = infer(typer, instance, true);
  if (assumed && assumed != function->signature && !function->failed && !function->signature->never)
    correct_results(typer, instance);
  if (assumed && function->signature->never)
    function->signature = assumed;
  while (instance->result_guesses.count < function->signature->results.count)
    PUSH(typer->arena, instance->result_guesses, NULL);
  /* A flexible helper is typed again at the type that its caller wants, but must give a value on every path. */
  EACH (site, instance->returns)
    instance->flexible &= site->values->count == 1;
  if (!instance->constant && !instance->flexible)
    check_returns(typer, function->signature);
}

static Bytes helper_key(Typer *typer, const Expr *closure, Exprs arguments, const Type *wanted) {
  Text key = {.arena = typer->arena};
  wire_put(&key, (uintptr_t)wanted);
  for (size_t i = 0; i <= arguments.count; i++) {
    const Expr *expr = i ? arguments.items[i - 1] : closure;
    const bool constant = typer_is_static(expr);
    wire_put(&key, constant ? expr->kind : EXPR_LOCAL);
    wire_put(&key, (uintptr_t)expr->type);
    if (expr->kind == EXPR_LUA) {
      typer_push(typer, expr);
      wire_put(&key, (uintptr_t)lua_topointer(typer->L, -1));
      lua_pop(typer->L, 1);
    } else if (expr->kind == EXPR_STRING) {
      wire_put_string(&key, expr->text);
    } else if (constant && expr->kind == EXPR_NUMBER) {
      const Literal *literal = &expr->literal;
      const bool flags[] = {expr->bits != 0,  expr->hinted,     literal->has_exact, literal->negative,
                            literal->has_lua, literal->is_mask, literal->is_upvalue};
      text_add(&key, flags, sizeof flags);
      text_add(&key, &literal->real, sizeof literal->real);
      text_add(&key, &literal->low, sizeof literal->low);
      wire_put(&key, (uint64_t)literal->lua);
    }
  }
  return text_bytes(&key);
}

static void type_helper(Typer *typer, Instance *instance, const Type *wanted) {
  const Exprs arguments = instance->arguments;
  for (size_t i = 0; i < arguments.count; i++)
    if (!typer_is_static(arguments.items[i]))
      add_param(typer, i, arguments.items[i]->type, arguments.items[i]->guess);
  for (size_t i = 0; i < instance->syntax->param_count; i++)
    if (!instance->bindings[i].value)
      bind_constant(typer, i,
                    i < arguments.count ? arguments.items[i] : &(Expr){.kind = EXPR_NIL, .type = &type_error});
  if (wanted)
    instance->function->signature = type_signature(&typer->program->types, instance->params, (Types){&wanted, 1, 1});
  type_body(typer);
  finish_helper(typer, instance, wanted);
}

static bool is_being_typed(const Typer *typer, const Instance *instance) {
  for (const Instance *active = typer->instance; active; active = active->caller)
    if (active == instance)
      return true;
  return false;
}

Function *typer_helper(Typer *typer, const Expr *closure, const char *name, Exprs arguments, const Type *wanted,
                       const char *at) {
  const Syntax *syntax = syntax_of(typer, closure);
  if (!syntax) {
    typer_unsupported(typer, at, "call a whole chunk", "let the chunk return a function, and call that");
    return NULL;
  }
  if (!typer_arity(typer, name, arguments, 0, syntax->param_count, at) || !typer_descend(typer, at))
    return NULL;
  for (size_t i = 0; i < arguments.count; i++)
    if (expr_is_literal(arguments.items[i]) && typer_guess(typer, NULL, syntax->start, i)->varies)
      arguments.items[i] =
          typer_default(typer, arguments.items[i], arguments.items[i]->at, syntax->variables.items[i]->name);
  const Bytes key = helper_key(typer, closure, arguments, wanted);
  Instance *instance = table_find(&typer->helpers, key);
  if (!instance) {
    instance = enter(typer, closure, syntax, name, at);
    instance->key = key;
    instance->arguments = arguments;
    *table_slot(typer->arena, &typer->helpers, key) = instance;
    type_helper(typer, instance, wanted);
    typer->instance = instance->caller;
  } else if (!wanted && is_being_typed(typer, instance) && (!instance->function->signature || instance->flexible)) {
    instance->function->signature = infer(typer, instance, false);
  }
  typer->depth--;
  return instance->function->failed ? NULL : instance->function;
}

static void type_impl(lua_State *L, void *data) {
  Typer *typer = data;
  const Impl *impl = typer->impl;
  typer->L = L;
  luaL_checkstack(L, 4 * LUA_MINSTACK, NULL);
  lua_newtable(L);
  typer->kept = lua_gettop(L);
  if (impl->earlier) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, impl->earlier);
    typer->earlier = lua_gettop(L);
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, impl->closure);
  const Expr *closure = typer_pop(typer, NULL);
  const Syntax *syntax = syntax_of(typer, closure);
  Instance *instance = enter(typer, closure, syntax, NULL, NULL);
  const Type *never = &type_never;
  const Signature *signature =
      impl->signature ? impl->signature : type_signature(&typer->program->types, (Types){0}, (Types){&never, 1, 1});
  instance->function->signature = signature;
  for (size_t i = 0; i < signature->params.count; i++)
    add_param(typer, i, signature->params.items[i], NULL);
  for (size_t i = signature->params.count; i < syntax->param_count; i++) {
    const Variable *extra = syntax->variables.items[i];
    instance->bindings[i].value = !impl->signature
                                      ? typer_make(typer, EXPR_UNSET, &type_error, extra->at, NULL, NULL)
                                      : typer_reject(typer, extra->at, "add its type to `sig`, or remove it",
                                                     "%s has no parameter for `%s`", signature->text, extra->name);
  }
  type_body(typer);
  check_returns(typer, signature);
}

static void start_waiting(lua_State *L, void *impl) {
  lua_newtable(L);
  ((Impl *)impl)->earlier = luaL_ref(L, LUA_REGISTRYINDEX);
}

bool body_compile(const Program *program, Impl *impl, Diags *diags, bool last_chance) {
  if (impl->typed)
    return true;
  Diags held;
  Typer typer;
  Guesses guesses = {0};
  bool finished = false;
  for (unsigned pass = 0; pass < MOST_PASSES; pass++) {
    held = (Diags){.arena = program->arena};
    typer = (Typer){.arena = program->arena,
                    .program = program->script->program,
                    .diags = &held,
                    .impl = impl,
                    .guesses = &guesses};
    finished = state_protect(program->script, &held, type_impl, &typer);
    if (!finished || !held.errors || !(typer.again || (!typer.exhausted && guesses_adopt(&guesses))))
      break;
  }
  program->script->body_place = (Place){0};
  if (finished && held.errors && typer.saw_unknown && !last_chance) /* once more, to record what it reads */
    return !impl->earlier && state_protect(program->script, diags, start_waiting, impl) &&
           body_compile(program, impl, diags, false);
  impl->typed = finished ? typer.instance->function : NEW(program->arena, Function);
  impl->typed->failed |= !finished || held.errors;
  EACH (diagnostic, held.list)
    diag_copy(diags, *diagnostic);
  return true;
}

const Function *body_of(const Program *program, Impl *impl, Diags *diags) {
  body_compile(program, impl, diags, true);
  return impl->typed->failed ? NULL : impl->typed;
}

typedef struct {
  void (*visit)(const Expr *expr, void *data);
  void *data;
} Visitor;

static void walk_expr(const Visitor *visitor, const Expr *expr) {
  for (size_t i = 0; expr->kind != EXPR_INVARIANT && i < expr->operands.count; i++)
    walk_expr(visitor, expr->operands.items[i]);
  visitor->visit(expr, visitor->data);
}

static bool walk_block(const Visitor *visitor, Block block) {
  bool loops = false;
  EACH (stmt, block) {
    if (stmt->value)
      walk_expr(visitor, stmt->value);
    if (stmt->results)
      EACH (result, *stmt->results)
        walk_expr(visitor, *result);
    loops |= walk_block(visitor, stmt->body);
    loops |= walk_block(visitor, stmt->otherwise) || (stmt->kind == STMT_LOOP && !stmt->ends);
  }
  return loops;
}

bool body_walk(const Function *function, void (*visit)(const Expr *expr, void *data), void *data) {
  return walk_block(&(Visitor){visit, data}, function->body);
}
