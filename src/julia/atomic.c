#include "julia/atomic.h"

#include <ctype.h>

static const char *const ORDERS[] = {[ORDER_RELAXED] = "monotonic",
                                     [ORDER_ACQUIRE] = "acquire",
                                     [ORDER_RELEASE] = "release",
                                     [ORDER_ACQ_REL] = "acq_rel",
                                     [ORDER_SEQ_CST] = "seq_cst"};

static const char *type_in_ir(Arena *arena, const Type *type) {
  if (type->kind == TYPE_INT)
    return arena_printf(arena, "i%u", type->bits);
  return type == &type_bf16 ? "bfloat" : type == &type_f16 ? "half" : type == &type_f32 ? "float" : "double";
}

static const char *update_in_ir(Arena *arena, const Expr *expr) {
  char *name = arena_strdup(arena, body_atomic_update(expr->index, expr->type));
  for (char *at = name; *at; at++)
    *at = (char)tolower(*at);
  return string_ends(name, "wrap") ? arena_printf(arena, "%.4s_wrap", name) : name;
}

const char *atomic_spell_ir(Arena *arena, const Backend *backend, const Expr *expr) {
  const char *scope = backend->scopes[expr->reach];
  const char *order =
      arena_printf(arena, scope ? "syncscope(\"%s\") %s" : "%s%s", scope ? scope : "", ORDERS[expr->ordering]);
  if (!expr->operands.count)
    return arena_printf(arena, "fence %s\nret void", order);
  const Type *pointer = expr->operands.items[0]->type, *element = pointer->element;
  const bool is_cas = expr->kind == EXPR_ATOMIC && expr->index == ATOMIC_CAS;
  const char *type = type_in_ir(arena, element), *word = is_cas ? arena_printf(arena, "i%u", element->bits) : type;
  /* Every LLVM that Julia has used reads a typed pointer. */
  const char *address = arena_printf(arena, "%s addrspace(%u)*", word, backend_space(backend, pointer->space));
  Text ir = {.arena = arena};
  text_printf(&ir, "%%p = inttoptr i64 %%0 to %s\n", address);
  if (expr->kind == EXPR_STORE) {
    text_printf(&ir, "store atomic %s %%1, %s %%p %s, align %zu\nret void", type, address, order, element->size);
    return text_string(&ir);
  }
  if (expr->kind == EXPR_LOAD)
    text_printf(&ir, "%%old = load atomic %s, %s %%p %s, align %zu\n", type, address, order, element->size);
  else if (!is_cas)
    text_printf(&ir, "%%old = atomicrmw %s %s %%p, %s %%1 %s\n", update_in_ir(arena, expr), address, type, order);
  else
    text_printf(&ir,
                "%%a = bitcast %1$s %%1 to %2$s\n%%b = bitcast %1$s %%2 to %2$s\n"
                "%%pair = cmpxchg %3$s %%p, %2$s %%a, %2$s %%b %4$s %5$s\n"
                "%%bits = extractvalue { %2$s, i1 } %%pair, 0\n%%old = bitcast %2$s %%bits to %1$s\n",
                type, word, address, order, ORDERS[body_failing_order(expr->ordering)]);
  text_printf(&ir, "ret %s %%old", type);
  return text_string(&ir);
}
