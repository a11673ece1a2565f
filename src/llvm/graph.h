/* Who reaches whom, among a module's symbols and among a function's blocks. Nothing here recurses along the graph, so
 * a long chain of calls cannot overflow the stack. */
#ifndef FOIBLE_LLVM_GRAPH_H
#define FOIBLE_LLVM_GRAPH_H

#include "llvm/edit.h"

/* A set that remembers the order in which it was filled. Blocks go in as values. All zeros is empty. */
typedef struct {
  Values list;
  Table members;
} ValueSet;

/* False if it was already there. */
bool graph_add(Arena *arena, ValueSet *set, LLVMValueRef value);
static inline bool graph_has(const ValueSet *set, const void *value) { return table_get_at(&set->members, value); }

typedef struct {
  LLVMValueRef symbol;      /* a function, variable or alias */
  LLVMValueRef from;        /* the symbol that names it; NULL for a root */
  LLVMValueRef instruction; /* where it does so, if `from` is a function */
} Reference;

typedef VEC(Reference) References;

/* Appends the symbols that an instruction names, or those that a symbol's definition does. */
void graph_references(Arena *arena, LLVMValueRef user, References *references);
/* Maps each symbol that the roots reach to the Reference that ends a shortest path to it. */
Table graph_reach(Arena *arena, Values roots);
/* Adds the functions that call those in the set, directly or through others. */
void graph_add_callers(Arena *arena, ValueSet *functions);
bool graph_is_recursive(Arena *arena, LLVMValueRef function);
/* A call that closes a cycle among the module's functions, or NULL. */
LLVMValueRef graph_find_recursion(Arena *arena, LLVMModuleRef module);
/* Adds the blocks from which those in the set can be reached. */
void graph_add_predecessors(Arena *arena, ValueSet *blocks);
/* Adds the blocks that `block` branches to. */
void graph_add_next(Arena *arena, ValueSet *blocks, LLVMBasicBlockRef block);
/* Adds the blocks that those in the set can reach. */
void graph_add_successors(Arena *arena, ValueSet *blocks);
/* The blocks that can be reached, each before its successors but for the edges that close loops. */
Blocks graph_reverse_postorder(Arena *arena, LLVMValueRef function);

#endif
