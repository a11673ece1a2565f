/* Calls: of types, quirks, outside code and plain Lua functions. */
#include "body/typer.h"

#include "script/forms/constructors.h"
#include "script/sandbox/sandbox.h"

static bool any_failed(Exprs values) {
  EACH (value, values)
    if (expr_failed(*value))
      return true;
  return false;
}

bool typer_arity(Typer *typer, const char *name, Exprs arguments, size_t least, size_t most, const char *at) {
  if (any_failed(arguments))
    return false;
  if (arguments.count >= least && arguments.count <= most)
    return true;
  const size_t wanted = arguments.count < least ? least : most;
  const bool spread = arguments.count > most && arguments.items[arguments.count - 1]->kind == EXPR_EXTRACT;
  typer_reject(typer, at,
               spread ? "a call that comes last passes all its results; put it in parentheses to pass the first"
                      : "pass one value for each parameter",
               "`%s` takes %zu argument%s, not %zu", name, wanted, wanted == 1 ? "" : "s", arguments.count);
  return false;
}

/* Adds the arguments to the call, at the signature's types. */
static const Expr *pass(Typer *typer, Expr *call, const char *name, Types params, Exprs arguments) {
  if (!typer_arity(typer, name, arguments, params.count, params.count, call->at))
    return typer_failed(typer);
  for (size_t i = 0; i < params.count; i++) {
    const char *role = arena_printf(typer->arena, "argument %zu of `%s`", i + 1, name);
    typer_add_operand(typer, call, typer_as(typer, arguments.items[i], params.items[i], role));
  }
  return call;
}

/* S({ name = value, ... }) or S({ value, ... }): fills in a zeroed struct, in the order that the values are written. */
static const Expr *fill_fields(Typer *typer, const Type *type, const Node *table) {
  const Expr *whole = typer_make(typer, EXPR_BUILD, type, table->at, NULL, NULL);
  bool *given = NEW_ARRAY(typer->arena, bool, type->fields.count);
  size_t positional = 0;
  EACH (item, table->list) {
    const Node *key = (*item)->a;
    size_t index = key ? 0 : positional++;
    while (key && index < type->fields.count &&
           !(key->kind == NODE_KEY && string_equal(type->fields.items[index].name, key->text)))
      index++;
    if (index >= type->fields.count || given[index])
      return typer_reject(typer, (*item)->at, "give each field once", "%s has no further field like this", type->name);
    given[index] = true;
    const Expr *value = typer_as(typer, typer_expr(typer, (*item)->b), type->fields.items[index].type, "this field");
    Expr *filled = typer_make(typer, EXPR_INSERT, type, table->at, whole, value);
    filled->index = index;
    whole = filled;
  }
  for (size_t i = 0; i < type->fields.count; i++)
    if (!given[i])
      return typer_reject(typer, table->at, "give each field once", "field `%s` has no value",
                          type->fields.items[i].name);
  return whole;
}

static const Expr *construct(Typer *typer, const Type *type, const Node *node) {
  if (type->kind == TYPE_STRUCT && node->list.count == 1 && node->list.items[0]->kind == NODE_TABLE)
    return fill_fields(typer, type, node->list.items[0]);
  const Exprs arguments = typer_exprs(typer, node->list);
  if (type->kind == TYPE_VECTOR)
    return typer_vector(typer, type, arguments, node->at);
  if (type->kind != TYPE_STRUCT)
    return typer_arity(typer, type->name, arguments, 1, 1, node->at)
               ? typer_convert(typer, arguments.items[0], type, node->at)
               : typer_failed(typer);
  Types members = {0};
  EACH (field, type->fields)
    PUSH(typer->arena, members, field->type);
  return pass(typer, typer_make(typer, EXPR_BUILD, type, node->at, NULL, NULL), type->name, members, arguments);
}

static const Expr *call_quirk(Typer *typer, const Quirk *quirk, Exprs arguments, const char *at) {
  const Signature *signature = quirk->signature;
  Expr *call = typer_make(typer, EXPR_QUIRK, signature ? signature->result : &type_never, at, NULL, NULL);
  call->quirk = quirk;
  if (signature)
    return pass(typer, call, quirk->name, signature->params, arguments);
  EACH (argument, arguments) /* the callee ignores them, but they may have effects */
    if (!typer_is_static(*argument))
      typer_add_operand(typer, call, typer_firm(typer, *argument));
  return call;
}

static const Expr *call_outside(Typer *typer, const Impl *impl, Exprs arguments, const char *at) {
  if (impl->kind == IMPL_THROWS || impl->kind == IMPL_LLVM || impl->kind == IMPL_LIBM)
    return typer_unsupported(typer, at, "call a host reference",
                             "give it as `host`, or call a quirk that has it as one");
  if (!impl->signature)
    return typer_reject(typer, at, "give it one as its last argument, as in q.extern(\"f\", q.fn({ q.f32 }, q.f32))",
                        "`%s` has no signature to call it by", impl->name);
  Expr *call = typer_make(typer, EXPR_OUTSIDE, impl->signature->result, at, NULL, NULL);
  call->impl = impl;
  return pass(typer, call, impl->name, impl->signature->params, arguments);
}

static const Expr *call_instance(Typer *typer, Function *function, Exprs arguments, const char *at) {
  if (!function)
    return typer_failed(typer);
  Expr *call = typer_make(typer, EXPR_CALL, function->signature->result, at, NULL, NULL);
  call->function = function;
  const Instance *instance = function->instance;
  call->loose = instance->flexible;
  call->guess = instance->result_guesses.count == 1 ? instance->result_guesses.items[0] : NULL;
  EACH (argument, arguments)
    if (!typer_is_static(*argument))
      typer_add_operand(typer, call, *argument);
  return call;
}

const Expr *typer_recall(Typer *typer, const Expr *call, const Type *type) {
  const Function *loose = call->function;
  const Instance *instance = loose->instance;
  return call_instance(typer, typer_helper(typer, instance->closure, loose->name, instance->arguments, type, call->at),
                       call->operands, call->at);
}

static const char *callee_name(const Node *callee) {
  if ((callee->kind == NODE_INDEX || callee->kind == NODE_METHOD) && callee->b->kind == NODE_KEY)
    return callee->b->text;
  return callee->kind == NODE_NAME ? callee->text : "helper";
}

static const Expr *call_helper(Typer *typer, const Expr *closure, const Node *node, Exprs arguments, Exprs *constants) {
  EACH (argument, arguments)
    if (!typer_is_static(*argument))
      *argument = typer_default(typer, *argument, (*argument)->at, NULL);
  if (any_failed(arguments))
    return typer_failed(typer);
  Function *function = typer_helper(typer, closure, callee_name(node->a), arguments, NULL, node->at);
  if (!function || !function->instance->constant)
    return call_instance(typer, function, arguments, node->at);
  EACH (value, *function->instance->constant)
    PUSH(typer->arena, *constants, typer_copy(typer, *value, node->at));
  return constants->items[0];
}

/* Pushes the callee and its arguments, or nothing unless all are constants that Lua can use without running a script's
 * code. */
static bool push_call(Typer *typer, const Expr *callee, Exprs arguments) {
  lua_State *L = typer->L;
  const int top = lua_gettop(L);
  luaL_checkstack(L, (int)arguments.count + LUA_MINSTACK, NULL);
  typer_push(typer, callee);
  EACH (argument, arguments)
    if (!typer_push(typer, *argument) || ((*argument)->kind == EXPR_LUA && !handle_at(L, -1))) {
      lua_settop(L, top);
      return false;
    }
  return true;
}

/* Runs what push_call has pushed. */
static const Expr *run_now(Typer *typer, Exprs arguments, const char *at, Exprs *constants) {
  lua_State *L = typer->L;
  Script *script = state_of(L);
  const int top = lua_gettop(L) - (int)arguments.count - 1;
  script->body_place = source_place(typer->instance->syntax->source, at);
  const bool returned = sandbox_try(L, (int)arguments.count);
  script->body_place = (Place){0};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (!returned)
    typer_reject(typer, at, "Lua runs this call when the body is compiled", "%s", lua_tostring(L, -1));
  for (int i = top + 1; returned && i <= lua_gettop(L); i++) {
    lua_pushvalue(L, i);
    PUSH(typer->arena, *constants, typer_pop(typer, at));
  }
  lua_settop(L, top);
  if (!returned)
    return typer_failed(typer);
  return constants->count ? constants->items[0] : typer_make(typer, EXPR_NIL, &type_error, at, NULL, NULL);
}

static const char *alternative_to(Typer *typer, const char *name) {
  static const char *const pairs[][2] = {
      {"error", "use q.throw(type, reason)"},
      {"assert", "use `if not condition then q.throw(type, reason) end`"},
      {"min", "use q.minimum or q.minnum"},
      {"max", "use q.maximum or q.maxnum"},
      {"fmod", "use q.rem"},
      {"tointeger", "convert with a type, as in q.i64(x)"},
      {"ult", "convert both to an unsigned type, and use `<`"},
      {"type", "use q.typeof"},
      {"format", "a string in a body is made of constants alone"},
      {"tostring", "a string in a body is made of constants alone"},
  };
  for (size_t i = 0; i < COUNT(pairs); i++)
    if (string_equal(pairs[i][0], name))
      return pairs[i][1];
  if (strings_contain(body_builtin_names(typer->arena), name))
    return arena_printf(typer->arena, "use q.%s", name);
  return "call it outside the body and use the result, or name device code with q.intrinsic or q.extern";
}

static const Expr *call_function(Typer *typer, const Expr *callee, const Node *node, Exprs arguments,
                                 Exprs *constants) {
  typer_push(typer, callee);
  state_unwrap_macro(typer->L);
  const bool is_function = lua_isfunction(typer->L, -1);
  const lua_CFunction native = lua_tocfunction(typer->L, -1);
  const bool constructs = constructors_include(native);
  const bool is_pure = constructs || (native && sandbox_is_pure(typer->L, -1));
  callee = typer_pop(typer, callee->at);
  const char *name = callee_name(node->a);
  if (!is_function)
    return typer_reject(typer, node->at, "call a function, a quirk or a type", "%s cannot be called",
                        typer_describe(typer, callee));
  if (!native)
    return call_helper(typer, callee, node, arguments, constants);
  if (is_pure && push_call(typer, callee, arguments))
    return run_now(typer, arguments, node->at, constants);
  if (is_pure && any_failed(arguments))
    return typer_failed(typer);
  if (constructs)
    return typer_reject(typer, node->at, "make it outside the body", "`%s` takes only constants", name);
  return typer_unsupported(typer, node->at, arena_printf(typer->arena, "call `%s`, which only Lua can run", name),
                           alternative_to(typer, name));
}

static const Expr *call(Typer *typer, const Node *node, Exprs *constants) {
  const Expr *self = node->a->kind == NODE_METHOD ? typer_expr(typer, node->a->a) : NULL;
  const Expr *callee = self ? typer_method(typer, self, node->a->b) : typer_expr(typer, node->a);
  const Type *type = typer_handle(typer, callee, HANDLE_TYPE);
  if (type && !self)
    return construct(typer, type, node);
  Exprs arguments = {0};
  if (self)
    PUSH(typer->arena, arguments, self);
  const Exprs given = typer_exprs(typer, node->list);
  EACH (argument, given)
    PUSH(typer->arena, arguments, *argument);
  const Quirk *quirk = typer_handle(typer, callee, HANDLE_QUIRK);
  const Impl *impl = typer_handle(typer, callee, HANDLE_IMPL);
  const char *builtin = typer_handle(typer, callee, HANDLE_BUILTIN);
  if (quirk)
    return call_quirk(typer, quirk, arguments, node->at);
  if (impl)
    return call_outside(typer, impl, arguments, node->at);
  if (builtin)
    return typer_builtin(typer, builtin, arguments, node->at);
  if (callee->kind == EXPR_LUA)
    return call_function(typer, callee, node, arguments, constants);
  if (expr_failed(typer_value(typer, callee)))
    return typer_failed(typer);
  return typer_reject(typer, node->at, "call a function, a quirk or a type", "%s cannot be called",
                      typer_describe(typer, callee));
}

const Expr *typer_call(Typer *typer, const Node *node, Exprs *constants) {
  if (!typer_descend(typer, node->at))
    return typer_failed(typer);
  const Expr *expr = call(typer, node, constants);
  typer->depth--;
  return expr_failed(expr) ? typer_failed(typer) : expr;
}
