/* Functions that a module only declares. Those that C or compiler-rt specify exactly stand for an intrinsic. The rest
 * of libm is run as this machine has it, which makes it a reference for the host, but says nothing of a device. */
#include "prove/semantics/translate.h"

#include "llvm/edit.h"
#include "llvm/marker.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

/* A type is spelled as its result, then its parameters: f and d are floats; i, l and t have 32, 64 and 128 bits. An x
 * is a double, or a float if the name has an f added. A p points to where a second result goes. */
static const struct {
  const char *name, *type, *intrinsic;
} EXACT[] = {
    {"fmod", "xxx", "frem"},
    {"fabs", "xx", "fabs"},
    {"sqrt", "xx", "sqrt"},
    {"fma", "xxxx", "fma"},
    {"floor", "xx", "floor"},
    {"ceil", "xx", "ceil"},
    {"trunc", "xx", "trunc"},
    {"round", "xx", "round"},
    {"rint", "xx", "rint"},
    {"nearbyint", "xx", "rint"},
    {"roundeven", "xx", "rint"},
    {"copysign", "xxx", "copysign"},
    {"fmin", "xxx", "minnum"},
    {"fmax", "xxx", "maxnum"},
    {"fminimum", "xxx", "minimum"},
    {"fmaximum", "xxx", "maximum"},
    {"fminimum_num", "xxx", "minimumnum"},
    {"fmaximum_num", "xxx", "maximumnum"},
    {"lround", "lx", "lround"},
    {"llround", "lx", "lround"},
    {"lrint", "lx", "lrint"},
    {"llrint", "lx", "lrint"},
    {"ldexp", "xxi", "ldexp"},
    {"scalbn", "xxi", "ldexp"},
    {"scalbln", "xxl", "ldexp"},
    {"frexp", "xxp", "frexp"},
    {"modf", "xxp", "modf"},
    {"ilogb", "ix", "ilogb"},
    {"logb", "xx", "logb"},
    {"nextafter", "xxx", "nextafter"},
    {"fdim", "xxx", "fdim"},
    {"abs", "ii", "abs"},
    {"labs", "ll", "abs"},
    {"llabs", "ll", "abs"},
    {"ffs", "ii", "ffs"},
    {"ffsl", "il", "ffs"},
    {"ffsll", "il", "ffs"},
    {"__multi3", "ttt", "mul"},
    {"__udivti3", "ttt", "udiv"},
    {"__umodti3", "ttt", "urem"},
    {"__divti3", "ttt", "sdiv"},
    {"__modti3", "ttt", "srem"},
    {"__floattisf", "ft", "sitofp"},
    {"__floattidf", "dt", "sitofp"},
    {"__floatuntisf", "ft", "uitofp"},
    {"__floatuntidf", "dt", "uitofp"},
    {"__powisf2", "ffi", "powi"},
    {"__powidf2", "ddi", "powi"},
};

/* By the shapes of LibmFunction. */
static const char *const SHAPES[] = {"xx", "xxx", "xix", "lx"};
/* What takes another shape than its type would allow. Any other function of libm is one of the first two. */
static const struct {
  const char *name;
  unsigned shape;
} ODD_SHAPES[] = {{"jn", LIBM_NX}, {"yn", LIBM_NX}, {"llogb", LIBM_TO_LONG}};

static char letter_of(LLVMTypeRef type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
    return kind == LLVMFloatTypeKind ? 'f' : 'd';
  if (kind == LLVMPointerTypeKind)
    return 'p';
  const unsigned width = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
  if (width == 32 || width == 64)
    return width == 32 ? 'i' : 'l';
  return width == 128 ? 't' : '?';
}

static bool has_type(LLVMValueRef function, const char *type, bool single) {
  if (LLVMCountParams(function) + 1 != strlen(type))
    return false;
  const char real = single ? 'f' : 'd';
  for (unsigned i = 0; type[i]; i++) {
    LLVMTypeRef part =
        i ? LLVMTypeOf(LLVMGetParam(function, i - 1)) : LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (letter_of(part) != (type[i] == 'x' ? real : type[i]))
      return false;
  }
  return true;
}

/* A search of libm also finds what libc defines, so the answer is checked. */
static void *find_in_libm(const char *name) {
  void *libm = dlopen(LIBM_SO, RTLD_LAZY);
  void *address = libm ? dlsym(libm, name) : NULL;
  Dl_info info;
  return address && dladdr(address, &info) && string_ends(info.dli_fname, LIBM_SO) ? address : NULL;
}

static const LibmFunction *libm_function(Translator *t, LLVMValueRef function, const char *base, bool single) {
  const char *name = arena_printf(t->arena, "%s%s", base, single ? "f" : "");
  void *address = find_in_libm(name);
  if (!address || !find_in_libm(base) || !find_in_libm(arena_printf(t->arena, "%sf", base)))
    return NULL;
  unsigned shape = LLVMCountParams(function) == 1 ? LIBM_X : LIBM_XY;
  for (size_t i = 0; i < COUNT(ODD_SHAPES); i++)
    shape = string_equal(base, ODD_SHAPES[i].name) ? ODD_SHAPES[i].shape : shape;
  if (!has_type(function, SHAPES[shape], single))
    return NULL;
  void **slot = table_slot(t->arena, t->globals, bytes_of(arena_printf(t->arena, "libm %s %u", name, shape)));
  if (!*slot) {
    LibmFunction *libm = NEW(t->arena, LibmFunction);
    *libm = (LibmFunction){.shape = shape, .width = single ? 32 : 64};
    memcpy((void *)&libm->address, (const void *)&address, sizeof address);
    *slot = libm;
  }
  return *slot;
}

static bool run_libm(Translator *t, LLVMValueRef function, const char *base, bool single, const Scalars *args,
                     size_t count, Scalars *result) {
  const LibmFunction *libm = libm_function(t, function, base, single);
  if (!libm)
    return false;
  if (t->side == SIDE_DEVICE)
    emit_inexact(t, arena_printf(t->arena, "calls `%s`, whose rounding each target chooses", module_name_of(function)));
  const Scalar in[] = {args[0].items[0], args[count - 1].items[0]};
  Leaves leaves = {0};
  scalar_leaves(t, LLVMGetReturnType(LLVMGlobalGetValueType(function)), &leaves);
  Term *bits =
      term_make((Primitive){.op = P_LIBM, .width = leaves.items[0].width, .libm = libm}, in[0].bits, in[1].bits, NULL);
  *result = scalars_one(t, (leaves.items[0].kind == LEAF_FLOAT ? arithmetic_float : scalar_derive)(t, bits, in, 2));
  return true;
}

/* Unlike libm's, this is one function on every machine. */
static bool run_exact(Translator *t, LLVMValueRef function, const Scalars *args, size_t count, Leaves leaves,
                      Scalars *result) {
  const char *name = module_name_of(function);
  const ExactFunction *exact = exact_find(name + strlen(EXACT_PREFIX));
  bool fits = exact && count == exact_arity(exact) && leaves.count == 1 && leaves.items[0].kind == LEAF_FLOAT;
  for (unsigned i = 0; fits && i < count; i++)
    fits = LLVMTypeOf(LLVMGetParam(function, i)) == LLVMGetReturnType(LLVMGlobalGetValueType(function));
  if (!fits)
    return false;
  const unsigned width = leaves.items[0].width;
  void **slot = table_slot(t->arena, t->globals, bytes_of(arena_printf(t->arena, "%s %u", name, width)));
  if (!*slot) {
    const LibmFunction libm = {NULL, exact, exact_vector_form(t->arena, exact), .shape = count == 1 ? LIBM_X : LIBM_XY,
                               .width = width};
    *slot = arena_copy(t->arena, &libm, sizeof libm);
  }
  const Scalar in[] = {args[0].items[0], args[count - 1].items[0]};
  Term *bits = term_make((Primitive){.op = P_LIBM, .width = width, .libm = *slot}, in[0].bits, in[1].bits, NULL);
  /* A solver knows nothing else of the function. With two arguments this is not so: pow(1, NaN) is 1. */
  if (count == 1)
    bits = term_ite(term_is_nan(in[0].bits), term_like(bits, real_nan(width)), bits);
  *result = scalars_one(t, arithmetic_float(t, bits, in, 2));
  return true;
}

/* A reference has one result. So a choice on the host's side is not made, and nothing is held against it. */
static bool choose_by_model(Translator *t, Leaves leaves, Scalars *result) {
  static const char note[] = "calls code whose result is only bounded";
  if (leaves.count != 1 || leaves.items[0].kind != LEAF_INTEGER || leaves.items[0].width > 64)
    return false;
  const bool is_device = t->side == SIDE_DEVICE;
  if (!is_device)
    emit_inexact(t, note);
  Term *choice = emit_choice(t, CHOICE_MODEL, note, leaves.items[0].width, term_bool(t->terms, is_device), NULL, NULL);
  *result = scalars_one(t, scalar_plain(t, choice));
  return true;
}

static bool mark_chosen(Translator *t, LLVMValueRef function, const Scalars *args, size_t count, Leaves leaves) {
  const char *giver = t->frame->call ? edit_get_string(t->arena, t->frame->call, MARKER_GIVER) : NULL;
  if (!giver || leaves.count || count != 2 || args[1].count != 1 ||
      edit_width(LLVMTypeOf(LLVMGetParam(function, 0))) != 1)
    return false;
  const bool is_float = !edit_width(LLVMTypeOf(LLVMGetParam(function, 1)));
  emit_step(t, (Step){.kind = STEP_MARK, .variant = MARK_CHOSEN, .size = is_float, .note = giver}, 0,
            args[0].items[0].bits, args[1].items[0].bits, NULL);
  return true;
}

static bool mark_hint(Translator *t, LLVMValueRef function, const Scalars *args, size_t count, Leaves leaves) {
  if (!t->frame->call || leaves.count || count != 1 || edit_width(LLVMTypeOf(LLVMGetParam(function, 0))) != 1)
    return false;
  const Step step = {.kind = STEP_MARK, .variant = MARK_MISLED, .at = t->frame->call, .note = "breaks an invariant"};
  emit_step(t, step, 0, term_not(args[0].items[0].bits), NULL, NULL);
  return true;
}

static bool call_exact(Translator *t, size_t row, const Scalars *args, size_t count, Leaves leaves, Scalars *result) {
  if (!string_ends(EXACT[row].type, "p"))
    return intrinsic_apply(t, EXACT[row].intrinsic, args, count, leaves, result);
  const Leaf second =
      string_equal(EXACT[row].intrinsic, "frexp") ? (Leaf){.kind = LEAF_INTEGER, .width = 32} : leaves.items[0];
  PUSH(t->arena, leaves, second);
  intrinsic_apply(t, EXACT[row].intrinsic, args, count - 1, leaves, result);
  Term *pointer = scalar_require(t, args[count - 1].items[0], "uses a pointer that is");
  memory_check(t, pointer, second.width / 8, second.width / 8, TOUCH_WRITE);
  memory_store_leaf(t, pointer, second, result->items[--result->count]);
  return true;
}

bool library_call(Translator *t, LLVMValueRef function, const Scalars *args, size_t count, Scalars *result) {
  const char *name = module_name_of(function);
  Leaves leaves = {0};
  scalar_leaves(t, LLVMGetReturnType(LLVMGlobalGetValueType(function)), &leaves);
  if (string_starts(name, EXACT_PREFIX))
    return run_exact(t, function, args, count, leaves, result);
  if (string_starts(name, MARKER_CHOICE))
    return choose_by_model(t, leaves, result);
  if (string_starts(name, MARKER_CHOSEN))
    return mark_chosen(t, function, args, count, leaves);
  if (string_equal(name, MARKER_INVARIANT))
    return mark_hint(t, function, args, count, leaves);
  if (string_starts(name, "llvm.")) {
    name += strlen("llvm.");
    const char *base = arena_copy(t->arena, name, strcspn(name, "."));
    return intrinsic_apply(t, name, args, count, leaves, result) ||
           run_libm(t, function, base, false, args, count, result) ||
           run_libm(t, function, base, true, args, count, result);
  }
  for (size_t single = 0; single <= string_ends(name, "f"); single++) {
    const char *base = arena_copy(t->arena, name, strlen(name) - single);
    for (size_t i = 0; i < COUNT(EXACT); i++)
      if (string_equal(base, EXACT[i].name))
        return has_type(function, EXACT[i].type, single) && call_exact(t, i, args, count, leaves, result);
    if (run_libm(t, function, base, single, args, count, result))
      return true;
  }
  return false;
}

bool model_knows_function(Arena *arena, const char *name) {
  static const char *const PLAIN[] = {"assume", "lifetime", "memcpy", "memmove",
                                      "memset", "vector",   "dbg",    "experimental.noalias"};
  for (size_t i = 0; i < COUNT(EXACT); i++)
    if (string_equal(name, EXACT[i].name))
      return true;
  if (string_equal(name, "memcmp") || string_equal(name, "bcmp") || string_starts(name, EXACT_PREFIX))
    return true;
  if (!string_starts(name, "llvm."))
    return find_in_libm(name) && find_in_libm(string_ends(name, "f") ? name : arena_printf(arena, "%sf", name));
  name += strlen("llvm.");
  for (size_t i = 0; i < COUNT(PLAIN); i++)
    if (string_starts(name, PLAIN[i]))
      return true;
  return intrinsic_is_known(name) || find_in_libm(arena_copy(arena, name, strcspn(name, ".")));
}
