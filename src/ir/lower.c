/* Functions and statements. A function is declared when it is first needed and filled in from a work list, so chains
 * of calls cost no stack. Locals are allocas, for mem2reg to promote. */
#include "ir/emitter.h"

#include "ir/floats.h"
#include "ir/throw.h"
#include "llvm/origin.h"

Lowering *lower_begin(Job *job, const Program *program, const Selection *selection, LLVMModuleRef module,
                      LowerOptions options) {
  Lowering *lowering = NEW(job->arena, Lowering);
  LLVMContextRef context = LLVMGetModuleContext(module);
  *lowering = (Lowering){.job = job,
                         .arena = job->arena,
                         .program = program,
                         .selection = selection,
                         .options = options,
                         .context = context,
                         .module = module,
                         .builder = LLVMCreateBuilderInContext(context)};
  const Backend *backend = selection->backend;
  lowering->settings = (Settings){backend, options.cpu ? options.cpu : backend->cpu, .gives_defaults = true};
  return lowering;
}

LLVMTypeRef emit_stored_type(const Lowering *lowering, const Type *type) {
  if (type->lane)
    return LLVMVectorType(emit_stored_type(lowering, type->lane), (unsigned)type->length);
  return lower_type(lowering, type == &type_bool ? &type_u8 : type);
}

LLVMTypeRef lower_type(const Lowering *lowering, const Type *type) {
  LLVMContextRef context = lowering->context;
  switch (type ? type->kind : TYPE_NEVER) {
  case TYPE_BOOL:
  case TYPE_INT:
    return LLVMIntTypeInContext(context, type->bits);
  case TYPE_FLOAT:
    return floats_lower(context, type);
  case TYPE_VECTOR:
    return LLVMVectorType(lower_type(lowering, type->lane), (unsigned)type->length);
  case TYPE_POINTER:
  case TYPE_CSTRING:
    if (lowering->options.for_proof)
      return LLVMPointerTypeInContext(context, 0);
    return LLVMPointerTypeInContext(context, type->space < SPACE_COUNT ? lowering->options.spaces[type->space]
                                                                       : type->space - SPACE_COUNT);
  case TYPE_ARRAY:
    return LLVMArrayType2(emit_stored_type(lowering, type->element), type->length);
  case TYPE_STRUCT: {
    VEC(LLVMTypeRef) members = {0};
    EACH (field, type->fields)
      PUSH(lowering->arena, members, (field->name ? emit_stored_type : lower_type)(lowering, field->type));
    return LLVMStructTypeInContext(context, members.items, (unsigned)members.count, false);
  }
  default:
    return LLVMVoidTypeInContext(context);
  }
}

LLVMTypeRef lower_signature(const Lowering *lowering, const Signature *signature) {
  VEC(LLVMTypeRef) params = {0};
  if (signature)
    EACH (param, signature->params)
      PUSH(lowering->arena, params, lower_type(lowering, *param));
  return LLVMFunctionType(lower_type(lowering, signature ? signature->result : NULL), params.items,
                          (unsigned)params.count, false);
}

LLVMValueRef lower_hook(LLVMModuleRef module, Hook hook) {
  char name[32] = "foible.";
  memcpy(name + strlen(name), program_hook_names[hook], strlen(program_hook_names[hook]) + 1);
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (function)
    return function;
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef word = LLVMInt32TypeInContext(context);
  const bool is_id = hook < HOOK_BARRIER;
  function = LLVMAddFunction(module, name,
                             LLVMFunctionType(is_id ? word : LLVMVoidTypeInContext(context), &word, is_id, false));
  module_add_attribute(function, MODULE_FUNCTION_INDEX, is_id ? "willreturn" : "convergent");
  module_add_attribute(function, MODULE_FUNCTION_INDEX, "nounwind");
  return function;
}

Diagnostic *emit_error(Lowering *lowering, const char *code, Place place, const char *format, ...) {
  Diags *diags = lowering->job->diags;
  va_list args;
  va_start(args, format);
  const char *message = arena_vprintf(lowering->arena, format, args);
  va_end(args);
  Diagnostic *error = diag_error(diags, code, place, "%s", message);
  const Quirk *quirk = lowering->current.quirk;
  if (quirk && quirk->place.line != place.line)
    diag_note(diags, error, quirk->place, "in `%s`", quirk->name);
  if (quirk)
    diag_notes(diags, error, quirk->trace);
  lowering->failed = true;
  return error;
}

Place emit_place(const Lowering *lowering, const char *at) {
  return source_place(lowering->current.function->source, at);
}

void emit_observation(Lowering *lowering, Observation observation) {
  observation.function = lowering->current.function;
  observation.quirk = lowering->current.quirk;
  if (lowering->options.observe && (lowering->current.side == SIDE_DEVICE || lowering->current.side == SIDE_HOST))
    lowering->options.observe(lowering->options.observer, lowering->builder, &observation);
}

LLVMBasicBlockRef emit_block(Lowering *lowering) {
  return LLVMAppendBasicBlockInContext(lowering->context, lowering->current.value, "");
}

static void leave_block(Lowering *lowering) { LLVMPositionBuilderAtEnd(lowering->builder, emit_block(lowering)); }

void emit_dead_end(Lowering *lowering) {
  LLVMBuildUnreachable(lowering->builder);
  leave_block(lowering);
}

/* `value` is NULL in a function that gives nothing. */
static void emit_leave(Lowering *lowering, LLVMValueRef value) {
  if (lowering->current.side == SIDE_CHECK)
    LLVMBuildAggregateRet(lowering->builder,
                          (LLVMValueRef[]){emit_integer(lower_type(lowering, &type_bool), true), value}, value ? 2 : 1);
  else if (value)
    LLVMBuildRet(lowering->builder, value);
  else
    LLVMBuildRetVoid(lowering->builder);
  leave_block(lowering);
}

static void report_throw(Lowering *lowering) {
  if (lowering->on_throw)
    LLVMBuildBr(lowering->builder, lowering->on_throw);
  else
    LLVMBuildRet(lowering->builder, LLVMConstNull(LLVMGetReturnType(LLVMGlobalGetValueType(lowering->current.value))));
}

LLVMValueRef emit_result(Lowering *lowering, LLVMValueRef call) {
  if (!table_get_at(&lowering->reporting, LLVMGetCalledValue(call)))
    return call;
  LLVMBuilderRef builder = lowering->builder;
  LLVMBasicBlockRef threw = emit_block(lowering), returned = emit_block(lowering);
  LLVMBuildCondBr(builder, LLVMBuildExtractValue(builder, call, 0, ""), returned, threw);
  LLVMPositionBuilderAtEnd(builder, threw);
  report_throw(lowering);
  LLVMPositionBuilderAtEnd(builder, returned);
  return LLVMCountStructElementTypes(LLVMTypeOf(call)) > 1 ? LLVMBuildExtractValue(builder, call, 1, "") : NULL;
}

void emit_throw(Lowering *lowering, const char *type, const char *reason, Place place) {
  if (lowering->current.side == SIDE_CHECK) {
    report_throw(lowering);
    leave_block(lowering);
    return;
  }
  const Quirk *quirk = lowering->current.quirk;
  const Throw whole = {type, reason, quirk ? quirk->name : NULL, place};
  throw_build(lowering->arena, lowering->builder, lowering->options.for_proof ? &(Throw){.type = type} : &whole);
  emit_dead_end(lowering);
}

/* Goes on at `target`, unless the current block is an empty one that nothing leads to. */
static void fall_to(Lowering *lowering, LLVMBasicBlockRef target) {
  LLVMBasicBlockRef block = LLVMGetInsertBlock(lowering->builder);
  if (LLVMGetFirstInstruction(block) || LLVMGetFirstUse(LLVMBasicBlockAsValue(block)) ||
      !LLVMGetPreviousBasicBlock(block))
    target ? LLVMBuildBr(lowering->builder, target) : LLVMBuildUnreachable(lowering->builder);
  else
    LLVMDeleteBasicBlock(block);
  LLVMClearInsertionPosition(lowering->builder);
}

static void emit_statements(Lowering *lowering, Block block);

static void emit_into(Lowering *lowering, LLVMBasicBlockRef start, Block block, LLVMBasicBlockRef next) {
  LLVMPositionBuilderAtEnd(lowering->builder, start);
  emit_statements(lowering, block);
  fall_to(lowering, next);
}

static void emit_if(Lowering *lowering, const Stmt *stmt) {
  LLVMValueRef condition = emit_expr(lowering, stmt->value);
  LLVMBasicBlockRef then = emit_block(lowering);
  LLVMBasicBlockRef otherwise = stmt->otherwise.count ? emit_block(lowering) : NULL;
  LLVMBasicBlockRef after = emit_block(lowering);
  LLVMValueRef branch = LLVMBuildCondBr(lowering->builder, condition, then, otherwise ? otherwise : after);
  const Quirk *quirk = lowering->current.quirk;
  if (lowering->options.for_proof && lowering->current.side == SIDE_DEVICE && quirk && quirk->layer == LAYER_USER)
    origin_set_place(branch, emit_place(lowering, stmt->value->at));
  emit_into(lowering, then, stmt->body, after);
  if (otherwise)
    emit_into(lowering, otherwise, stmt->otherwise, after);
  LLVMPositionBuilderAtEnd(lowering->builder, after);
}

static void emit_loop(Lowering *lowering, const Stmt *stmt) {
  LLVMBasicBlockRef outer = lowering->after_loop;
  LLVMBasicBlockRef top = emit_block(lowering);
  LLVMBuildBr(lowering->builder, top);
  lowering->after_loop = emit_block(lowering);
  emit_into(lowering, top, stmt->body, top);
  LLVMPositionBuilderAtEnd(lowering->builder, lowering->after_loop);
  lowering->after_loop = outer;
}

static void emit_return(Lowering *lowering, Exprs results) {
  VEC(LLVMValueRef) values = {0};
  EACH (result, results)
    PUSH(lowering->arena, values, emit_expr(lowering, *result));
  for (size_t i = 0; i < values.count; i++)
    emit_observation(
        lowering, (Observation){.at = results.items[i]->at, .type = results.items[i]->type, .value = values.items[i]});
  if (values.count <= 1) {
    emit_leave(lowering, values.count ? values.items[0] : NULL);
    return;
  }
  LLVMValueRef all = LLVMGetPoison(lower_type(lowering, lowering->current.function->signature->result));
  for (unsigned i = 0; i < values.count; i++)
    all = LLVMBuildInsertValue(lowering->builder, all, values.items[i], i, "");
  emit_leave(lowering, all);
}

static void emit_statements(Lowering *lowering, Block block) {
  EACH (stmt, block)
    switch (stmt->kind) {
    case STMT_EVALUATE:
      emit_expr(lowering, stmt->value);
      break;
    case STMT_IF:
      emit_if(lowering, stmt);
      break;
    case STMT_LOOP:
      emit_loop(lowering, stmt);
      break;
    case STMT_BREAK:
      LLVMBuildBr(lowering->builder, lowering->after_loop);
      leave_block(lowering);
      break;
    case STMT_RETURN:
      emit_return(lowering, *stmt->results);
      break;
    }
}

static void define_lua(Lowering *lowering, const Function *function) {
  const bool named = !lowering->options.for_proof;
  lowering->locals = NEW_ARRAY(lowering->arena, LLVMValueRef, function->locals.count);
  EACH (local, function->locals) {
    const bool is_param = (*local)->index < function->signature->params.count;
    const char *name = named && (*local)->name ? (*local)->name : "";
    LLVMValueRef slot = LLVMBuildAlloca(lowering->builder, lower_type(lowering, (*local)->type), is_param ? "" : name);
    lowering->locals[(*local)->index] = slot;
    if (is_param)
      LLVMSetValueName2(LLVMGetParam(lowering->current.value, (unsigned)(*local)->index), name, strlen(name));
  }
  for (unsigned i = 0; i < function->signature->params.count; i++) {
    LLVMValueRef param = LLVMGetParam(lowering->current.value, i);
    const Local *local = function->locals.items[i];
    LLVMBuildStore(lowering->builder, param, lowering->locals[i]);
    emit_observation(lowering,
                     (Observation){.at = function->start, .local = local->name, .type = local->type, .value = param});
  }
  emit_statements(lowering, function->body);
}

static void define_outside(Lowering *lowering, const Impl *impl) {
  LLVMValueRef function = lowering->current.value;
  LLVMValueRef *arguments = NEW_ARRAY(lowering->arena, LLVMValueRef, LLVMCountParams(function));
  LLVMGetParams(function, arguments);
  LLVMValueRef result = emit_outside(lowering, impl, arguments);
  if (lowering->failed || impl->kind == IMPL_THROWS || impl->signature->never)
    return;
  emit_leave(lowering, impl->signature->result ? result : NULL);
}

/* Makes all that is pending. Gives `function`, or NULL after an error. */
static LLVMValueRef finish(Lowering *lowering, LLVMValueRef function) {
  for (size_t i = 0; i < lowering->pending.count; i++) {
    lowering->current = lowering->pending.items[i];
    LLVMPositionBuilderAtEnd(lowering->builder, emit_block(lowering));
    if (lowering->current.function)
      define_lua(lowering, lowering->current.function);
    else
      define_outside(lowering, lowering->current.impl);
    fall_to(lowering, NULL);
    /* Only now: the linker, which q.llvm needs, leaves alone what is still being made if it is external. */
    LLVMSetLinkage(lowering->current.value, LLVMInternalLinkage);
  }
  lowering->pending.count = 0;
  lowering->current = (Pending){0};
  const bool failed = lowering->failed;
  lowering->failed = false;
  return failed ? NULL : function;
}

/* The type that a function has on SIDE_CHECK. */
static LLVMTypeRef reporting_type(const Lowering *lowering, LLVMTypeRef type) {
  LLVMTypeRef *params = NEW_ARRAY(lowering->arena, LLVMTypeRef, LLVMCountParamTypes(type));
  LLVMGetParamTypes(type, params);
  LLVMTypeRef parts[] = {lower_type(lowering, &type_bool), LLVMGetReturnType(type)};
  const unsigned count = LLVMGetTypeKind(parts[1]) == LLVMVoidTypeKind ? 1 : 2;
  return LLVMFunctionType(LLVMStructTypeInContext(lowering->context, parts, count, false), params,
                          LLVMCountParamTypes(type), false);
}

static LLVMValueRef declare(Lowering *lowering, Pending pending, const Signature *signature, const char *name,
                            Inlining inlining) {
  const void *key = pending.function ? (const void *)pending.function : pending.impl;
  pending.value = table_get_at(&lowering->made[pending.side], key);
  if (pending.value)
    return pending.value;
  static const char *const side_names[SIDE_COUNT] = {"device", "host", "model", "replaced", "assume"};
  const bool for_proof = lowering->options.for_proof, reports = pending.side == SIDE_CHECK;
  name = for_proof ? "foible.f" : arena_printf(lowering->arena, "foible.%s.%s", side_names[pending.side], name);
  LLVMTypeRef type = lower_signature(lowering, signature);
  pending.value = LLVMAddFunction(lowering->module, name, reports ? reporting_type(lowering, type) : type);
  if (reports)
    table_put_at(lowering->arena, &lowering->reporting, pending.value, lowering);
  table_put_at(lowering->arena, &lowering->made[pending.side], key, pending.value);
  PUSH(lowering->arena, lowering->pending, pending);
  /* To the prover `noreturn` means a throw, which a function that loops for ever is not. */
  if (for_proof)
    return pending.value;
  module_add_attribute(pending.value, MODULE_FUNCTION_INDEX, "nounwind");
  if (pending.function && !pending.function->returns && !reports) {
    module_add_attribute(pending.value, MODULE_FUNCTION_INDEX, "cold");
    module_add_attribute(pending.value, MODULE_FUNCTION_INDEX, "noreturn");
    inlining = inlining == INLINE_DEFAULT ? INLINE_NEVER : inlining;
  }
  if (inlining != INLINE_DEFAULT)
    module_add_attribute(pending.value, MODULE_FUNCTION_INDEX, inlining == INLINE_ALWAYS ? "alwaysinline" : "noinline");
  return pending.value;
}

LLVMValueRef emit_helper(Lowering *lowering, const Function *function) {
  const Pending pending = {.function = function, .quirk = lowering->current.quirk, .side = lowering->current.side};
  return declare(lowering, pending, function->signature, function->name, INLINE_DEFAULT);
}

static LLVMValueRef declare_impl(Lowering *lowering, Impl *impl, Side side) {
  const Quirk *quirk = impl->quirk;
  Pending pending = {.impl = impl, .quirk = quirk, .side = side};
  if (impl->kind == IMPL_LUA) {
    pending.function = body_of(lowering->program, impl, lowering->job->diags);
    lowering->failed |= !pending.function;
    if (!pending.function)
      return NULL;
  }
  if (quirk && side == SIDE_DEVICE && !table_get_at(&lowering->made[side], quirk)) {
    table_put_at(lowering->arena, &lowering->made[side], quirk, impl);
    PUSH(lowering->arena, lowering->reached, quirk);
  }
  return declare(lowering, pending, impl->signature, quirk ? quirk_lowered_name(quirk, lowering->arena) : "hook",
                 quirk ? quirk->inlining : INLINE_DEFAULT);
}

static LLVMValueRef declare_device(Lowering *lowering, const Quirk *quirk, const Quirk *wanted, Place place) {
  Impl *impl = quirk ? select_device(quirk, lowering->selection->backend) : NULL;
  if (impl)
    return declare_impl(lowering, impl, SIDE_DEVICE);
  diag_help(lowering->job->diags,
            emit_error(lowering, "unsupported", place, "`%s` is not defined on %s", wanted->name,
                       lowering->selection->backend->name),
            "define it there, or give its caller the same `when`");
  return NULL;
}

/* The host side of a device function throws. That of an overlay which names none is a function that nobody knows. */
static Impl *missing_host(Lowering *lowering, const Quirk *quirk) {
  Impl *impl = table_get_at(&lowering->made[SIDE_HOST], quirk);
  if (impl)
    return impl;
  impl = NEW(lowering->arena, Impl);
  *impl = (Impl){.kind = quirk->device_only || !quirk->signature ? IMPL_THROWS : IMPL_EXTERN,
                 .place = quirk->place,
                 .signature = quirk->signature,
                 .name = arena_printf(lowering->arena, "the host's %s", quirk_lowered_name(quirk, lowering->arena)),
                 .quirk = quirk};
  table_put_at(lowering->arena, &lowering->made[SIDE_HOST], quirk, impl);
  return impl;
}

/* The quirk of the library through which the device has this function of libm, or NULL. */
static const Quirk *binding_of(const Lowering *lowering, const Impl *libm) {
  EACH (at, lowering->program->quirks) {
    const Quirk *quirk = *at;
    if (quirk->layer == LAYER_LIBRARY && quirk->has_symbol && quirk->signature == libm->signature &&
        strings_contain(quirk->symbols, libm->name) && select_device(quirk, lowering->selection->backend))
      return quirk;
  }
  return NULL;
}

static LLVMValueRef declare_host(Lowering *lowering, const Quirk *quirk, Side side) {
  Impl *impl = quirk->host;
  if (impl && !side_is_reference(side)) {
    const Quirk *binding = impl->kind == IMPL_LIBM ? binding_of(lowering, impl) : NULL;
    if (binding)
      return declare_device(lowering, binding, binding, quirk->place);
    /* The first was compiled for a host, with its layout and its address spaces, and the second has no code. */
    if ((impl->kind == IMPL_LLVM && lowering->selection->backend->kernels) || impl->kind == IMPL_EXACT)
      impl = NULL;
  }
  return declare_impl(lowering, impl ? impl : missing_host(lowering, quirk), side);
}

static LLVMValueRef declare_check(Lowering *lowering, const Quirk *quirk, LLVMValueRef replaced) {
  const Checked parts = {.assume = declare_impl(lowering, quirk->assume, SIDE_CHECK),
                         .device = declare_device(lowering, quirk, quirk, quirk->place),
                         .replaced = replaced};
  return emit_checked(lowering, quirk, parts);
}

static LLVMValueRef declare_checked(Lowering *lowering, const Quirk *quirk, const Quirk *wanted, Place place) {
  if (!quirk || !quirk_is_checked(quirk))
    return declare_device(lowering, quirk, wanted, place);
  LLVMValueRef function = table_get_at(&lowering->checked, quirk);
  if (!function) {
    function = declare_check(lowering, quirk, quirk->host ? declare_host(lowering, quirk, SIDE_REPLACED) : NULL);
    table_put_at(lowering->arena, &lowering->checked, quirk, function);
  }
  return function;
}

LLVMValueRef emit_callee(Lowering *lowering, const Quirk *quirk, Place place, const Signature **signature) {
  const Side side = lowering->current.side;
  const Quirk *winner =
      side == SIDE_DEVICE ? select_callee(lowering->selection, lowering->current.quirk, quirk) : quirk;
  *signature = winner ? winner->signature : NULL;
  return side == SIDE_DEVICE ? declare_checked(lowering, winner, quirk, place) : declare_host(lowering, quirk, side);
}

LLVMValueRef lower_checked(Lowering *lowering, const Quirk *quirk) {
  return finish(lowering, declare_checked(lowering, quirk, quirk, quirk->place));
}

LLVMValueRef lower_checked_over(Lowering *lowering, const Quirk *quirk, LLVMValueRef replaced) {
  if (!quirk_is_checked(quirk))
    return lower_device(lowering, quirk);
  return finish(lowering, declare_check(lowering, quirk, replaced));
}

LLVMValueRef lower_checked_instruction(Lowering *lowering, const Quirk *quirk) {
  if (!quirk_is_checked(quirk))
    return lower_device(lowering, quirk);
  Impl *impl = NEW(lowering->arena, Impl);
  *impl = (Impl){.kind = IMPL_INSTRUCTION,
                 .place = quirk->place,
                 .signature = quirk->signature,
                 .name = quirk->instruction,
                 .quirk = quirk};
  return lower_checked_over(lowering, quirk, declare_impl(lowering, impl, SIDE_REPLACED));
}

LLVMValueRef lower_device(Lowering *lowering, const Quirk *quirk) {
  return finish(lowering, declare_device(lowering, quirk, quirk, quirk->place));
}

LLVMValueRef lower_host(Lowering *lowering, const Quirk *quirk) {
  lowering->current.quirk = quirk;
  const bool takes_its_type = !quirk->signature && quirk->host && quirk->host->kind == IMPL_LLVM;
  lowering->current.side = SIDE_HOST;
  return finish(lowering,
                takes_its_type ? emit_reference(lowering, quirk->host) : declare_host(lowering, quirk, SIDE_HOST));
}

LLVMValueRef lower_assume(Lowering *lowering, const Quirk *quirk) {
  return finish(lowering, declare_impl(lowering, quirk->assume, SIDE_HOST));
}

LLVMValueRef lower_allows(Lowering *lowering, const Quirk *quirk) {
  return finish(lowering, declare_impl(lowering, quirk->allows, SIDE_HOST));
}

LLVMValueRef lower_impl(Lowering *lowering, Impl *impl) {
  return finish(lowering, declare_impl(lowering, impl, SIDE_DEVICE));
}

LLVMValueRef emit_model_body(Lowering *lowering, Impl *impl) {
  lowering->made[SIDE_MODEL] = (Table){0};
  return finish(lowering, declare_impl(lowering, impl, SIDE_MODEL));
}

Values lower_outsides(const Lowering *lowering) { return lowering->outsides; }

bool lower_link(Lowering *lowering, Libraries *libraries, Place place) {
  const size_t before = libraries->imports;
  const bool is_linked = import_declared(lowering->job, lowering->module, libraries, &lowering->settings, place);
  lowering->has_imports |= libraries->imports > before;
  return is_linked;
}

bool lower_has_imports(const Lowering *lowering) { return lowering->has_imports; }
Strings lower_answers(const Lowering *lowering) { return lowering->settings.given; }

Quirks lower_reached(const Lowering *lowering) { return lowering->reached; }
