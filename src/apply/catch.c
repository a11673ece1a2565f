/* Unwinding. A thread that throws stops, so handlers never run: that loses nothing where they only clean up or end the
 * program, and is an error where a `catch` would carry on, write outside its function, or throw something else, after a
 * throw that can really come. */
#include "apply/taint.h"
#include "device/origin.h"

static const char ANY[] = "...";

bool catch_is_new_exception(LLVMValueRef value) {
  return string_equal(edit_callee_name(value), "__cxa_allocate_exception");
}

void catch_inherit(Walk *walk, LLVMValueRef from, LLVMValueRef to) {
  const char *types = edit_get_string(&walk->scratch, from, CATCH_TYPES);
  if (types)
    edit_set_string(to, CATCH_TYPES, types);
}

const char *catch_type_name(Arena *arena, LLVMValueRef typeinfo) {
  static const char prefix[] = "typeinfo for ";
  const char *name = origin_demangle(arena, module_name_of(edit_base(typeinfo)), true);
  return name && string_starts(name, prefix) ? name + strlen(prefix) : NULL;
}

/* The standard library's classes are described in its own binary. False for a class that is not one of these. */
static bool add_standard_bases(Arena *arena, Strings *family, const char *type) {
  static const char *const bases[][2] = {
      {"std::domain_error", "std::logic_error"},      {"std::invalid_argument", "std::logic_error"},
      {"std::length_error", "std::logic_error"},      {"std::out_of_range", "std::logic_error"},
      {"std::range_error", "std::runtime_error"},     {"std::overflow_error", "std::runtime_error"},
      {"std::underflow_error", "std::runtime_error"}, {"std::logic_error", "std::exception"},
      {"std::runtime_error", "std::exception"},       {"std::bad_alloc", "std::exception"}};
  for (size_t i = 0; i < COUNT(bases); i++)
    if (string_equal(bases[i][0], type)) {
      PUSH(arena, *family, bases[i][1]);
      return add_standard_bases(arena, family, bases[i][1]);
    }
  return string_equal(type, "std::exception");
}

static bool add_family(Arena *arena, Strings *family, const char *type, LLVMValueRef typeinfo) {
  if (strings_contain(*family, type))
    return true;
  PUSH(arena, *family, type);
  /* Fundamental types have one letter, and no bases; pointers convert in ways that are not followed here. */
  if (typeinfo && strlen(module_name_of(typeinfo)) == strlen("_ZTIi"))
    return true;
  if (!typeinfo || LLVMIsDeclaration(typeinfo) || strchr(type, '*'))
    return add_standard_bases(arena, family, type);
  References parts = {0};
  graph_references(arena, typeinfo, &parts);
  bool known = true;
  EACH (part, parts)
    if (catch_type_name(arena, part->symbol))
      known &= add_family(arena, family, catch_type_name(arena, part->symbol), part->symbol);
  return known;
}

Strings catch_family(Arena *arena, const char *type, LLVMValueRef typeinfo) {
  Strings family = {0};
  return add_family(arena, &family, type, typeinfo) ? family : (Strings){0};
}

/* A call that never returns and may unwind throws something new, unless it only passes on what was caught. */
static bool throws_anew(LLVMValueRef at) {
  LLVMValueRef callee = module_callee(at);
  if (!callee || string_equal(module_name_of(callee), "__cxa_rethrow") ||
      string_equal(module_name_of(callee), "__cxa_call_unexpected"))
    return false;
  return string_equal(module_name_of(callee), "__cxa_throw") ||
         (module_has_attribute(callee, MODULE_FUNCTION_INDEX, "noreturn") &&
          !module_has_attribute(callee, MODULE_FUNCTION_INDEX, "nounwind") &&
          !module_has_attribute(at, MODULE_FUNCTION_INDEX, "nounwind"));
}

static bool begins_catch(LLVMValueRef at) { return string_equal(edit_callee_name(at), "__cxa_begin_catch"); }

/* Whether the pointer leads to a variable of the module, or comes from one of the parameters in `outside`. */
static bool is_outside(LLVMValueRef pointer, const ValueSet *outside) {
  LLVMValueRef root = taint_root(pointer);
  return LLVMIsAGlobalVariable(root) ? !LLVMIsDeclaration(root) && !LLVMIsGlobalConstant(root)
                                     : graph_has(outside, root);
}

/* Adds the callee to `functions`, and to `outside` the parameters that this call points there. */
static bool writes_outside(Arena *arena, LLVMValueRef at, ValueSet *outside, ValueSet *functions) {
  LLVMValueRef callee = edit_is_call(at) ? LLVMIsAFunction(LLVMGetCalledValue(at)) : NULL;
  const bool follow = callee && !LLVMIsDeclaration(callee);
  if (follow)
    graph_add(arena, functions, callee);
  if (LLVMIsAStoreInst(at) && !taint_root(LLVMGetOperand(at, 1)))
    return true;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    if (!taint_may_write(at, i) || !is_outside(LLVMGetOperand(at, i), outside))
      continue;
    if (follow && i < LLVMCountParams(callee))
      graph_add(arena, outside, LLVMGetParam(callee, i));
    else if (!edit_is_call(at) || i == 0) /* where a library function writes, that is its first argument */
      return true;
  }
  return false;
}

/* Whether the body of the `catch` that begins in `start` writes what outlives the function. Unwinding from it leads to
 * cleanups, which do not count. */
static bool catch_writes(Arena *arena, LLVMBasicBlockRef start) {
  ValueSet blocks = {0}, outside = {0}, functions = {0};
  const Values params = edit_params(arena, LLVMGetBasicBlockParent(start));
  EACH (param, params)
    graph_add(arena, &outside, *param);
  graph_add(arena, &blocks, LLVMBasicBlockAsValue(start));
  bool writes = false;
  for (size_t next = 0; next < blocks.list.count; next++) {
    LLVMBasicBlockRef block = LLVMValueAsBasicBlock(blocks.list.items[next]);
    bool inside = block != start;
    EACH_IN_BLOCK (at, block) {
      inside |= begins_catch(at);
      writes |= inside && writes_outside(arena, at, &outside, &functions);
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < (LLVMIsAInvokeInst(last) ? 1 : LLVMGetNumSuccessors(last)); i++)
      graph_add(arena, &blocks, LLVMBasicBlockAsValue(LLVMGetSuccessor(last, i)));
  }
  for (size_t before = 0; !writes && before != outside.list.count + functions.list.count;) {
    before = outside.list.count + functions.list.count;
    for (size_t next = 0; next < functions.list.count; next++)
      EACH_INSTRUCTION (at, functions.list.items[next])
        writes |= writes_outside(arena, at, &outside, &functions);
  }
  return writes;
}

/* The blocks from which the function returns, makes a new exception, or comes to a `catch` that writes. */
static ValueSet find_resuming(Arena *arena, LLVMValueRef function) {
  ValueSet blocks = {0};
  EACH_INSTRUCTION (at, function)
    if (LLVMIsAReturnInst(at) || throws_anew(at) ||
        (begins_catch(at) && catch_writes(arena, LLVMGetInstructionParent(at))))
      graph_add(arena, &blocks, LLVMBasicBlockAsValue(LLVMGetInstructionParent(at)));
  graph_add_predecessors(arena, &blocks);
  return blocks;
}

/* One to a line, with a line break at each end; NULL if the handler catches nothing. */
static const char *caught_types(Arena *arena, LLVMBasicBlockRef handler) {
  LLVMValueRef pad = edit_skip_phis(LLVMGetFirstInstruction(handler));
  Text types = {.arena = arena};
  for (unsigned i = 0; i < (LLVMIsALandingPadInst(pad) ? LLVMGetNumClauses(pad) : 1); i++) {
    const char *name = LLVMIsALandingPadInst(pad) ? catch_type_name(arena, LLVMGetClause(pad, i)) : NULL;
    text_printf(&types, "\n%s\n", name ? name : ANY);
  }
  return types.data;
}

bool catch_remove_invokes(Walk *walk, LLVMValueRef function) {
  if (!LLVMHasPersonalityFn(function))
    return false;
  Arena *arena = &walk->scratch;
  LLVMBuilderRef builder = walk->device->builder;
  const ValueSet resuming = find_resuming(arena, function);
  EACH_BLOCK (block, function) {
    LLVMValueRef invoke = LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(block));
    if (!invoke)
      continue;
    edit_before(builder, invoke);
    LLVMValueRef call = edit_call_like(arena, builder, invoke, NULL, edit_arguments(arena, invoke));
    LLVMBasicBlockRef handler = LLVMGetUnwindDest(invoke);
    const char *types = graph_has(&resuming, handler) ? caught_types(arena, handler) : NULL;
    if (types)
      edit_set_string(call, CATCH_TYPES, types);
    walk->catches |= types != NULL;
    LLVMBuildBr(builder, LLVMGetNormalDest(invoke));
    edit_replace(invoke, edit_is_void(LLVMTypeOf(call)) ? NULL : call);
  }
  LLVMSetPersonalityFn(function, NULL);
  return true;
}

static bool would_catch(Walk *walk, const char *types, const Site *site) {
  bool caught = !site->family.count || strstr(types, arena_printf(&walk->scratch, "\n%s\n", ANY));
  EACH (type, site->family)
    caught |= strstr(types, arena_printf(&walk->scratch, "\n%s\n", *type)) != NULL;
  return caught && !site->fatal;
}

/* A throw that can come out of the call and is one of `types`, or NULL. */
static LLVMValueRef find_caught(Walk *walk, LLVMValueRef call, const char *types) {
  ValueSet callees = {0};
  Values calls = {0};
  PUSH(&walk->scratch, calls, call);
  for (size_t next = 0; next < calls.count; next++) {
    LLVMValueRef at = calls.items[next], callee = module_callee(at);
    if (throw_is_marker(at)) {
      const Site site = cut_site_of(walk, at);
      if (would_catch(walk, types, &site))
        return at;
      continue;
    }
    const size_t known = callees.list.count;
    if (callee)
      graph_add(&walk->scratch, &callees, callee);
    EACH (function, walk->functions)
      if (!callee && LLVMGlobalGetValueType(*function) == LLVMGetCalledFunctionType(at) &&
          edit_address_taken(*function))
        graph_add(&walk->scratch, &callees, *function);
    for (size_t i = known; i < callees.list.count; i++)
      EACH_INSTRUCTION (inner, callees.list.items[i])
        if (LLVMIsACallInst(inner))
          PUSH(&walk->scratch, calls, inner);
  }
  return NULL;
}

void catch_report(Walk *walk) {
  if (!walk->catches)
    return;
  Diags *diags = walk->device->job->diags;
  const Table reach = graph_reach(walk->arena, device_entry_functions(walk->device));
  EACH (function, walk->functions)
    EACH_INSTRUCTION (call, *function) {
      const char *types = LLVMIsACallInst(call) ? edit_get_string(&walk->scratch, call, CATCH_TYPES) : NULL;
      LLVMValueRef marker = types && table_get_at(&reach, *function) ? find_caught(walk, call, types) : NULL;
      if (types)
        edit_drop_attributes(call, MODULE_FUNCTION_INDEX, (const char *[]){CATCH_TYPES, NULL});
      if (!marker)
        continue;
      const Site site = cut_site_of(walk, marker);
      Diagnostic *error = diag_error(diags, "unsupported", origin_place(walk->arena, call),
                                     "`%s` has a `catch` that would handle %s, but a thread that throws cannot go on",
                                     origin_name(walk->arena, *function), site.throw.type);
      diag_note(diags, error, site.throw.place, "it is thrown in `%s`",
                origin_name(walk->arena, edit_function_of(marker)));
      origin_add_chain(diags, error, &reach, *function, call);
      diag_help(diags, error, "test for the failure before the call, or replace the function with a quirk");
    }
  arena_free(&walk->scratch);
}
