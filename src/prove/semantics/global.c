/* Mutable globals. Each lies in the caller's memory, holds anything at the start, and may be what an argument points
 * to. So it is one more pointer parameter, of which more is known: its size, its alignment, and that no other global is
 * there. */
#include "prove/semantics/translate.h"

static Term *address_of(const Translator *t, size_t leaf) { return pointer_address(t->params.items[leaf]); }

bool global_is_modelled(Translator *t, LLVMValueRef variable) {
  LLVMTypeRef type = LLVMGlobalGetValueType(variable);
  return t->model->claim->device && !LLVMIsGlobalConstant(variable) && !LLVMIsThreadLocal(variable) &&
         LLVMGetLinkage(variable) != LLVMExternalWeakLinkage && LLVMTypeIsSized(type) &&
         LLVMABISizeOfType(t->layout, type) <= INT32_MAX &&
         LLVMSizeOfTypeInBits(t->layout, LLVMTypeOf(variable)) == ADDRESS_BITS;
}

Term *global_pointer(Translator *t, LLVMValueRef variable) {
  for (size_t i = 0; i < t->params.count; i++)
    if (t->model->params.items[i].global && t->model->params.items[i].global->variable == variable)
      return t->params.items[i];
  bool is_new = true;
  EACH (leaf, *t->new_globals)
    is_new &= leaf->global->variable != variable;
  const LLVMLinkage linkage = LLVMGetLinkage(variable);
  const bool may_be_larger = LLVMIsDeclaration(variable) || linkage == LLVMWeakAnyLinkage ||
                             linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMCommonLinkage;
  LLVMTypeRef type = LLVMGlobalGetValueType(variable);
  const unsigned alignment = LLVMGetAlignment(variable);
  const bool is_strong = !may_be_larger && linkage != LLVMWeakODRLinkage && linkage != LLVMLinkOnceODRLinkage &&
                         linkage != LLVMAvailableExternallyLinkage;
  const unsigned usual =
      is_strong ? LLVMPreferredAlignmentOfGlobal(t->layout, variable) : LLVMABIAlignmentOfType(t->layout, type);
  const Global global = {variable, (unsigned)LLVMABISizeOfType(t->layout, type), alignment ? alignment : usual,
                         may_be_larger};
  const size_t number = t->params.count + t->new_globals->count + 1;
  emit_stuck(t, term_bool(t->terms, is_new && number >= FIRST_OWN_OBJECT), "uses more globals than can be told apart");
  if (is_new && !t->ended)
    PUSH(t->arena, *t->new_globals,
         {LEAF_POINTER, POINTER_BITS, .owner = UINT32_MAX, .global = arena_copy(t->arena, &global, sizeof global)});
  return term_constant(t->terms, POINTER_BITS, 0); /* this translation is done again */
}

/* A caller cannot place them otherwise, so a side that finds them so owes nothing. */
void global_place_all(Translator *t) {
  for (size_t i = 0; i < t->params.count; i++) {
    const Global *global = t->model->params.items[i].global;
    if (!global)
      continue;
    Term *start = address_of(t, i), *end = term_plus(start, global->size);
    Term *misplaced =
        term_or(term_ult(end, start), term_nonzero(term_and(start, term_like(start, global->alignment - 1))));
    if (!LLVMGetPointerAddressSpace(LLVMTypeOf(global->variable)))
      misplaced = term_or(misplaced, term_equals(start, 0));
    for (size_t j = 0; j < i; j++) {
      const Global *other = t->model->params.items[j].global;
      /* Two address spaces may have the same numbers. */
      if (other && LLVMTypeOf(other->variable) != LLVMTypeOf(global->variable))
        emit_inexact(t, "uses globals in several address spaces");
      if (other && other->size && global->size)
        misplaced = term_or(misplaced, term_and(term_ult(address_of(t, j), end),
                                                term_ult(start, term_plus(address_of(t, j), other->size))));
    }
    emit_undefined(t, misplaced, "finds a global where none can be");
    emit_step(t, (Step){.kind = STEP_TOUCH, .variant = TOUCH_PROMISE, .size = global->size}, 0,
              pointer_object(t->params.items[i]), start, NULL);
  }
}

Term *global_is_origin(Translator *t, Term *pointer) {
  Term *is_origin = t->no;
  for (size_t i = 0; i < t->params.count; i++)
    is_origin =
        t->model->params.items[i].global ? term_or(is_origin, term_equals(pointer_object(pointer), i + 1)) : is_origin;
  return is_origin;
}

Term *global_is_overrun(Translator *t, Term *pointer, uint64_t size) {
  Term *overrun = t->no;
  for (size_t i = 0; i < t->params.count; i++) {
    const Global *global = t->model->params.items[i].global;
    if (!global)
      continue;
    Term *offset = term_sub(pointer_address(pointer), address_of(t, i));
    Term *is_own = term_equals(pointer_object(pointer), i + 1);
    Term *within = size <= global->size ? term_below(offset, global->size - size + 1) : t->no;
    Term *meets = size && global->size ? term_below(term_plus(offset, size - 1), global->size + size - 1) : t->no;
    overrun = term_or(overrun, term_and(meets, term_unless(global_is_origin(t, pointer), is_own)));
    if (!global->may_be_larger)
      overrun = term_or(overrun, term_unless(term_or(is_own, term_and(meets, pointer_is_outside(pointer))), within));
  }
  return overrun;
}
