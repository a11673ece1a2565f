#include "check/needs.h"

#include "body/body.h"

enum { LONGEST_CHAIN = 8 };

typedef struct Visit {
  const Function *function;
  const Quirk *quirk; /* whose code it is */
  const struct Visit *caller;
  const char *name, *called_at;
  VEC(struct Visit *) callees;
  size_t calls; /* of it */
} Visit;

typedef struct {
  Job *job;
  const Program *program;
  const Selection *selection;
  Needs needs;
  Table seen;
  VEC(Visit *) visits;
  Visit *current;
  bool may_not_end;
  const Quirk *quirk;
} Walk;

static Place place_of(const Visit *visit, const char *at) { return source_place(visit->function->source, at); }

static void record_unmet(Walk *walk, Place place, const char *unmet, bool is_type) {
  Needs *needs = &walk->needs;
  if (needs->unmet)
    return;
  needs->unmet = unmet;
  needs->unmet_is_type = is_type;
  needs->unmet_at = place;
  for (const Visit *visit = walk->current; visit && visit->caller && needs->unmet_calls.count < LONGEST_CHAIN;
       visit = visit->caller)
    PUSH(walk->job->arena, needs->unmet_calls,
         {arena_printf(walk->job->arena, "in this call of `%s`", visit->name),
          place_of(visit->caller, visit->called_at)});
}

/* A float in software is replaced before the device stage takes apart the i128 of its digits. */
static bool may_use(const Walk *walk, const char *lack) {
  const Quirk *quirk = walk->quirk;
  if (strings_contain(walk->selection->backend->emulates, lack))
    return true;
  if (!quirk->instruction || !quirk->signature)
    return false;
  if (string_equal(lack, "i128"))
    return quirk->part || type_signature_mentions(quirk->signature, lack);
  return strings_contain(quirk->when.lacks, lack) && type_signature_mentions(quirk->signature, lack);
}

/* The lacked type that `type` mentions, or NULL. */
static const char *lacked(const Walk *walk, const Type *type) {
  if (type && !walk->needs.unmet)
    EACH (lack, walk->selection->backend->lacks)
      if (type_mentions(type, *lack) && !may_use(walk, *lack))
        return *lack;
  return NULL;
}

static void rely_on(Walk *walk, const char *promise) {
  if (strings_contain(walk->selection->backend->inexact, promise) && !strings_contain(walk->needs.inexact, promise))
    PUSH(walk->job->arena, walk->needs.inexact, promise);
}

/* No back end flushes any other float. */
static void note_float(Walk *walk, const Type *type) {
  if (type_scalar(type) == &type_f16 || type_scalar(type) == &type_f32)
    rely_on(walk, "subnormals");
}

static void note_float_op(Walk *walk, Op op, const Type *type) {
  note_float(walk, type);
  if (op == OP_DIVIDE || op == OP_FLOOR_DIV || op == OP_DIV)
    rely_on(walk, "division");
  if (op == OP_REM || op == OP_FLOOR_MOD)
    rely_on(walk, "rem");
  if (op == OP_SQRT || op == OP_FMA || op == OP_POWER)
    rely_on(walk, op == OP_POWER ? "pow" : op_infos[op].name);
  if (op == OP_MUL || op == OP_POWER || op == OP_DIVIDE || op == OP_FLOOR_DIV || op == OP_DIV)
    rely_on(walk, "contraction");
}

static void note_intrinsic(Walk *walk, const Impl *impl) {
  EACH (param, impl->signature->params)
    note_float(walk, *param);
  note_float(walk, impl->signature->result);
  if (string_starts(impl->name, "llvm.sqrt"))
    rely_on(walk, "sqrt");
  if (string_starts(impl->name, "llvm.fma") || string_starts(impl->name, "llvm.fmuladd"))
    rely_on(walk, "fma");
  if (string_starts(impl->name, "llvm.pow"))
    rely_on(walk, "pow");
}

/* From one float format to another, while it runs. Flushing changes no conversion from or to an integer. */
static void note_conversion(Walk *walk, const Expr *expr) {
  const Expr *from = expr->operands.items[0];
  const Type *to = type_scalar(expr->type);
  const bool is_of_floats = to && to->kind == TYPE_FLOAT && type_scalar(from->type)->kind == TYPE_FLOAT;
  if (is_of_floats && from->kind != EXPR_NUMBER && type_scalar(from->type) != to)
    rely_on(walk, "subnormals");
}

static void mark_opaque(Walk *walk, const char *what, const char *name) {
  if (!walk->needs.opaque)
    walk->needs.opaque = arena_printf(walk->job->arena, "it calls the %s `%s`", what, name);
}

static void enqueue(Walk *walk, const Function *function, const Quirk *quirk, const char *name, const char *at) {
  Arena *arena = walk->job->arena;
  walk->needs.failed |= !function;
  if (!function)
    return;
  Visit *visit = table_get_at(&walk->seen, function);
  if (!visit) {
    visit = NEW(arena, Visit);
    *visit = (Visit){.function = function, .quirk = quirk, .caller = walk->current, .name = name, .called_at = at};
    table_put_at(arena, &walk->seen, function, visit);
    PUSH(arena, walk->visits, visit);
  }
  if (walk->current) {
    PUSH(arena, walk->current->callees, visit);
    visit->calls++;
  }
}

/* Takes away the functions that nothing calls, until none is left or the rest call each other. */
static bool recurs(const Walk *walk) {
  VEC(const Visit *) uncalled = {0};
  if (!walk->visits.items[0]->calls)
    PUSH(walk->job->arena, uncalled, walk->visits.items[0]);
  for (size_t i = 0; i < uncalled.count; i++)
    EACH (callee, uncalled.items[i]->callees)
      if (!--(*callee)->calls)
        PUSH(walk->job->arena, uncalled, *callee);
  return uncalled.count < walk->visits.count;
}

/* Whether it is one that some other kind of device provides. */
static bool is_foreign_intrinsic(const Walk *walk, const char *name) {
  const Backend *own = walk->selection->backend;
  bool elsewhere = false;
  EACH (other, walk->program->backends) {
    if (!strings_match((*other)->provides, name))
      continue;
    const char *triple = (*other)->triple;
    if (*other == own || !triple || strncmp(triple, own->triple, strcspn(triple, "-")) == 0)
      return false;
    elsewhere = true;
  }
  return elsewhere;
}

/* A body and a model may each leave out an intrinsic's suffix, so either name may be the longer. */
static bool is_modelled(const Walk *walk, const char *name, const char *constraints) {
  const Backend *backend = walk->selection->backend;
  EACH (model, walk->program->models)
    if (string_starts(name, "llvm.") && string_starts((*model)->name, name))
      return true;
  return select_models(walk->job->arena, walk->program, backend, name, constraints).count;
}

static void reach_outside(Walk *walk, const Impl *impl) {
  if (impl->kind == IMPL_INTRINSIC && is_foreign_intrinsic(walk, impl->name))
    record_unmet(walk, impl->place, arena_printf(walk->job->arena, "`%s`", impl->name), false);
  walk->needs.uses_outside = true;
  walk->may_not_end |= impl->signature->never;
  if (impl->kind == IMPL_INTRINSIC)
    note_intrinsic(walk, impl);
  if (impl->kind == IMPL_EXTERN)
    PUSH(walk->job->arena, walk->needs.externals, impl->name);
  walk->needs.imports |= impl->kind == IMPL_LLVM;
  walk->may_not_end |= impl->kind == IMPL_LLVM;
  const char *constraints = impl->kind == IMPL_ASM ? impl->constraints : NULL;
  walk->needs.has_models |= is_modelled(walk, impl->name, constraints);
}

static void reach(Walk *walk, const Quirk *quirk, Impl *impl, const char *at) {
  wire_put(&walk->needs.identity, (uintptr_t)impl);
  if (impl->kind == IMPL_LUA)
    enqueue(walk, body_of(walk->program, impl, walk->job->diags), quirk, quirk->name, at);
  else
    reach_outside(walk, impl);
}

static void visit_quirk_call(Walk *walk, const Expr *expr) {
  const Quirk *winner = select_callee(walk->selection, walk->current->quirk, expr->quirk);
  if (!winner) {
    record_unmet(walk, place_of(walk->current, expr->at), arena_printf(walk->job->arena, "`%s`", expr->quirk->name),
                 false);
    return;
  }
  if (winner->device_only || expr->quirk->device_only)
    mark_opaque(walk, "device function", winner->name);
  walk->needs.has_checks |= quirk_is_checked(winner);
  /* A check may run the host's code instead, which need not throw. */
  walk->may_not_end |= quirk_is_checked(winner);
  reach(walk, winner, select_device(winner, walk->selection->backend), expr->at);
}

static void visit_expr(const Expr *expr, void *data) {
  Walk *walk = data;
  /* A constant of a lacked type is folded away, unless something of that type is made from it. */
  const char *lack = expr->kind == EXPR_NUMBER ? NULL : lacked(walk, expr->type);
  if (lack)
    record_unmet(walk, place_of(walk->current, expr->at), lack, true);
  if (expr->kind == EXPR_OP && type_scalar(expr->operands.items[0]->type)->kind == TYPE_FLOAT)
    note_float_op(walk, expr->op, expr->operands.items[0]->type);
  else if (expr->kind == EXPR_CONVERT)
    note_conversion(walk, expr);
  else if (expr->kind == EXPR_CALL)
    enqueue(walk, expr->function, walk->current->quirk, expr->function->name, expr->at);
  else if (expr->kind == EXPR_QUIRK)
    visit_quirk_call(walk, expr);
  else if (expr->kind == EXPR_OUTSIDE)
    reach_outside(walk, expr->impl);
  else if (expr->kind == EXPR_HOOK)
    mark_opaque(walk, "device function", program_hook_names[expr->index]);
}

const char *needs_taking_apart(const Quirk *quirk, const Backend *backend) {
  EACH (lack, backend->lacks)
    if (quirk->instruction && quirk->signature && type_signature_mentions(quirk->signature, *lack) &&
        (string_equal(*lack, "i128") || strings_contain(quirk->when.lacks, *lack)))
      return *lack;
  return NULL;
}

Needs needs_of(Job *job, const Program *program, const Selection *selection, const Quirk *quirk) {
  Walk walk = {
      .job = job, .program = program, .selection = selection, .quirk = quirk, .needs.identity.arena = job->arena};
  const Signature *signature = quirk->signature;
  for (size_t i = 0; signature && i <= signature->params.count; i++) {
    const char *lack = lacked(&walk, i ? signature->params.items[i - 1] : signature->result);
    if (lack)
      record_unmet(&walk, quirk->place, lack, true);
  }
  Impl *impl = select_device(quirk, selection->backend);
  if (impl)
    reach(&walk, quirk, impl, NULL);
  else
    record_unmet(&walk, quirk->place, arena_printf(job->arena, "`%s`", quirk->name), false);
  for (size_t i = 0; i < walk.visits.count; i++) {
    walk.current = walk.visits.items[i];
    const bool loops = body_walk(walk.current->function, visit_expr, &walk);
    walk.may_not_end |= loops;
  }
  if (quirk_claims(quirk))
    wire_put_list(&walk.needs.identity, strings_terminated(job->arena, walk.needs.inexact));
  walk.needs.must_throw =
      walk.visits.count && !walk.visits.items[0]->function->returns && !walk.may_not_end && !recurs(&walk);
  return walk.needs;
}

bool needs_linking(Job *job, const Program *program, const Selection *selection, const Quirk *quirk) {
  if (quirk->layer == LAYER_USER)
    return false;
  const Needs needs = needs_of(job, program, selection, quirk);
  EACH (external, needs.externals)
    EACH (library, selection->backend->libraries)
      if (strings_match(library->symbols, *external))
        return true;
  return false;
}
