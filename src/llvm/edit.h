/* Changes to LLVM IR that its C API has no call for. */
#ifndef FOIBLE_LLVM_EDIT_H
#define FOIBLE_LLVM_EDIT_H

#include "llvm/module.h"

typedef VEC(LLVMValueRef) Values;
typedef VEC(LLVMBasicBlockRef) Blocks;

/* A list of the values that are given, which lasts as long as the enclosing block. */
#define VALUES(...) ((Values){(LLVMValueRef[]){__VA_ARGS__}, COUNT(((LLVMValueRef[]){__VA_ARGS__})), 0})

/* Each of these loops may erase the item that it is at, and does not visit what is put right after it. */
#define EACH_OF(Type, item, first, next)                                                                               \
  for (Type item = (first), item##_next; (item) && (item##_next = next(item), true); (item) = item##_next)
#define EACH_FUNCTION(item, module) EACH_OF (LLVMValueRef, item, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define EACH_GLOBAL(item, module) EACH_OF (LLVMValueRef, item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define EACH_ALIAS(item, module) EACH_OF (LLVMValueRef, item, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias)
#define EACH_BLOCK(item, function)                                                                                     \
  EACH_OF (LLVMBasicBlockRef, item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_IN_BLOCK(item, block) EACH_OF (LLVMValueRef, item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define EACH_INSTRUCTION(item, function) EACH_OF (LLVMValueRef, item, edit_first(function), edit_next)

LLVMValueRef edit_first(LLVMValueRef function);
/* Goes on into the next block. */
LLVMValueRef edit_next(LLVMValueRef instruction);
/* The instruction itself, or the first after it that is no phi. */
LLVMValueRef edit_skip_phis(LLVMValueRef instruction);

static inline LLVMValueRef edit_function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}
static inline bool edit_is_call(LLVMValueRef value) { return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value); }
static inline bool edit_is_pointer(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMPointerTypeKind; }
static inline bool edit_is_void(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMVoidTypeKind; }
static inline bool edit_is_vector(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }
/* 0 for a type that is not an integer. */
static inline unsigned edit_width(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}
/* Whether it is an integer of a width below 128 that processors have no type for. */
static inline bool edit_is_odd_integer(LLVMValueRef value) {
  const unsigned width = edit_width(LLVMTypeOf(value));
  return width > 1 && width < 128 && width != 8 && width != 16 && width != 32 && width != 64;
}
/* Whether a value or a function of this type holds or passes a pointer in address space 0. */
bool edit_has_plain_pointer(LLVMTypeRef type);
/* The elements of a struct, array or vector; 0 for any other type. */
unsigned edit_element_count(LLVMTypeRef type);
LLVMTypeRef edit_element_type(LLVMTypeRef type, unsigned index);

LLVMTypeRef edit_param_type(LLVMTypeRef function, unsigned index);

/* The name of the function that an instruction calls directly, or "". */
const char *edit_callee_name(LLVMValueRef instruction);
Values edit_users(Arena *arena, LLVMValueRef value);
/* The direct calls of a function. */
Values edit_calls(Arena *arena, LLVMValueRef function);
bool edit_address_taken(LLVMValueRef function);
/* What a pointer is derived from by offsets and casts. */
LLVMValueRef edit_base(LLVMValueRef pointer);
/* Whether the instruction reads or writes memory through that operand. */
bool edit_accesses(LLVMValueRef instruction, unsigned operand);
/* Whether it is an instruction or a constant that casts between address spaces. */
bool edit_is_space_cast(LLVMValueRef value);
/* What was stored, if the value is loaded from a variable that is set once; or else the value itself. */
LLVMValueRef edit_stored_value(LLVMValueRef value);
Values edit_arguments(Arena *arena, LLVMValueRef call);
Values edit_params(Arena *arena, LLVMValueRef function);
/* The type of a function that takes these values. */
LLVMTypeRef edit_function_type(Arena *arena, LLVMTypeRef result, Values params);
void edit_rename(LLVMValueRef value, const char *name);

/* What is built next goes before `instruction`, and has its source line. */
void edit_before(LLVMBuilderRef builder, LLVMValueRef instruction);
/* What is built next goes at the end of a new block of `function`, and has no source line. */
LLVMBasicBlockRef edit_new_block(LLVMBuilderRef builder, LLVMValueRef function, const char *name);
/* The new one may be in another address space. The marks of its lifetime then go, since they cannot name a cast. */
void edit_replace_alloca(Arena *arena, LLVMBuilderRef builder, LLVMValueRef old, LLVMValueRef made);
/* Uses get `value`, or poison if that is NULL. */
void edit_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Erases `instruction` and the rest of its block, and leaves the builder at the end. Prune the function afterwards. */
void edit_erase_from(LLVMBuilderRef builder, LLVMValueRef instruction);
/* Moves what precedes `instruction` to a new block, and leaves the builder at its end to give it a terminator. */
void edit_split_before(LLVMBuilderRef builder, LLVMValueRef instruction);
/* Removes the blocks that cannot be reached, and the entries of phis whose edges are gone. */
void edit_prune(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function);
/* An alloca in the entry block of the function that is being built. */
LLVMValueRef edit_alloca(LLVMBuilderRef builder, LLVMTypeRef type);

/* Calls a function by its own type and convention. */
LLVMValueRef edit_call(LLVMBuilderRef builder, LLVMValueRef function, Values arguments);
/* `from` and `to` are each a function or a call. */
void edit_copy_attributes(Arena *arena, LLVMValueRef from, LLVMAttributeIndex from_index, LLVMValueRef to,
                          LLVMAttributeIndex to_index);
/* Builds a call like `call`, with its attributes, but of `function` (if not NULL) and with these arguments. */
LLVMValueRef edit_call_like(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef function,
                            Values arguments);
/* Gives a function without a body one that only calls `callee`, which has the same type. */
void edit_define_as_call(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef callee);
/* A new, nameless function of the same type that only calls `function`. */
LLVMValueRef edit_forward(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function);
/* Has the next inliner inline the function, whatever it and its calls ask for. */
void edit_force_inline(LLVMValueRef function);
/* The same for the definitions that follow `last` in its module, but for those that ask not to be. */
void edit_inline_after(LLVMValueRef last);
/* Replaces the body by a call of a new declaration with this name. */
void edit_make_unknown(Arena *arena, LLVMValueRef function, const char *name);
/* Moves the body to a new internal function, whose parameters begin with the old ones. */
LLVMValueRef edit_move_body(Arena *arena, LLVMValueRef function, LLVMTypeRef type, const char *name);
/* Gives one symbol the metadata that is attached to another, but for debug information. */
void edit_copy_metadata(LLVMValueRef from, LLVMValueRef to);
/* A private constant whose address does not matter. */
LLVMValueRef edit_add_constant(LLVMModuleRef module, const char *name, LLVMValueRef content, unsigned space,
                               unsigned alignment);
/* Replaces a variable by one that holds `value` (NULL for a declaration) in another address space. */
void edit_move_global(Arena *arena, LLVMValueRef global, LLVMValueRef value, unsigned space);

/* `names` ends with NULL. One with a hyphen is a string attribute, and any other is one of LLVM's own. */
void edit_drop_attributes(LLVMValueRef target, LLVMAttributeIndex index, const char *const *names);
/* String attributes of a function or a call. The getter gives NULL if there is none. */
void edit_set_string(LLVMValueRef target, const char *key, const char *value);
const char *edit_get_string(Arena *arena, LLVMValueRef target, const char *key);
/* The C string in the global that the pointer leads into, or NULL. */
const char *edit_constant_string(LLVMValueRef pointer);
/* The type of an attribute such as `byval` on parameter `index` of a function, from 0, or NULL. */
LLVMTypeRef edit_param_type_attribute(LLVMValueRef function, unsigned index, const char *name);

/* node.c: tuples of metadata, and the strings in them, as values. */
LLVMValueRef edit_text(LLVMContextRef context, const char *text);
LLVMValueRef edit_node(Arena *arena, LLVMContextRef context, Values operands);
/* None for what is no tuple. */
Values edit_node_operands(Arena *arena, LLVMValueRef node);
/* NULL for what is no string. */
const char *edit_node_text(Arena *arena, LLVMValueRef operand);
Values edit_named_nodes(Arena *arena, LLVMModuleRef module, const char *name);
/* 0 if it is not set to a number. */
int64_t edit_module_flag(LLVMModuleRef module, const char *name);

static inline bool edit_is_signed(LLVMIntPredicate predicate) {
  return predicate == LLVMIntSGT || predicate == LLVMIntSGE || predicate == LLVMIntSLT || predicate == LLVMIntSLE;
}

#endif
