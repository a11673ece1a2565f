/* What LLVM can do but its C API has no call for. */
#ifndef FOIBLE_LLVM_BRIDGE_H
#define FOIBLE_LLVM_BRIDGE_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

__extension__ typedef unsigned __int128 Uint128; /* as in base/arena.h, which is not C++ */

typedef void (*BridgeVisitor)(void *data, LLVMValueRef value);

/* Inlines a direct call, and shows `visit` each call that this brings in, but for those of intrinsics, unless it is
 * NULL. False if LLVM cannot inline it, and then nothing has changed. */
bool bridge_inline(LLVMValueRef call, BridgeVisitor visit, void *data);
/* An internal copy in the same module, with its own debug information. */
LLVMValueRef bridge_clone(LLVMValueRef function);

/* Puts a new block on one edge, and gives that. */
LLVMBasicBlockRef bridge_split_edge(LLVMValueRef terminator, unsigned successor);
/* Replaces the terminator by a jump. If `target` was no successor, it must have no phis. */
void bridge_jump(LLVMValueRef terminator, LLVMBasicBlockRef target);
/* Removes the blocks that nothing leads to. */
void bridge_prune(LLVMValueRef function);
/* Folds the instructions and branches whose results are plain to see. No call is touched. */
void bridge_simplify(LLVMValueRef function);

/* What the attributes of a call and of its callee allow it. */
typedef struct {
  bool reads, writes;
  bool only_arguments; /* it touches no memory but what its pointer arguments lead to */
} BridgeEffects;

BridgeEffects bridge_effects(LLVMValueRef call);

/* How far a `getelementptr` moves its pointer: by `bytes` if that is `exact`, and else by any amount, which is not
 * negative if it goes `forward`. */
typedef struct {
  int64_t bytes;
  bool exact, forward;
} BridgeOffset;

BridgeOffset bridge_offset(LLVMValueRef instruction);

/* Range `index` of an `initializes` attribute, in bytes. False if it has no such range. */
bool bridge_initialized(LLVMAttributeRef attribute, unsigned index, int64_t *first, int64_t *end);

/* 128 bits of an integer constant, from `lowest` up; and the bounds of a `range` attribute that is no wider. */
Uint128 bridge_integer(LLVMValueRef constant, unsigned lowest);
void bridge_range(LLVMAttributeRef attribute, Uint128 *first, Uint128 *end);
/* As IR spells it: "add". */
const char *bridge_opcode_name(LLVMValueRef instruction);

/* The name of an atomic's scope, which is empty for the whole system; and that of a kind of metadata. No NUL follows.
 */
const char *bridge_scope_name(LLVMValueRef atomic, size_t *size);
const char *bridge_metadata_name(LLVMContextRef context, unsigned kind, size_t *size);
bool bridge_is_distinct(LLVMMetadataRef node);
/* The major version of the LLVM that wrote this bitcode, or 0. */
unsigned bridge_producer(const char *bitcode, size_t size);

/* Removes the module's flags, which a linker would add to those of the module that takes it in. */
void bridge_drop_flags(LLVMModuleRef module);

typedef struct {
  unsigned from, to;
} SpaceChange;

/* Renumbers address spaces throughout. Functions and variables are replaced, so earlier handles of them are void. One
 * in space 0 stays there, and is cast where it is used. */
void bridge_respace(LLVMModuleRef module, const SpaceChange *changes, size_t count);
/* In the same way, gives a float type's place to another type of its size. Nothing may compute with it. */
void bridge_replace_float(LLVMModuleRef module, LLVMTypeRef from, LLVMTypeRef to);

#ifdef __cplusplus
}
#endif

#endif
