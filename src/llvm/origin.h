/* A module as its author knows it: demangled names, source lines and chains of calls. */
#ifndef FOIBLE_LLVM_ORIGIN_H
#define FOIBLE_LLVM_ORIGIN_H

#include "llvm/graph.h"

/* The attribute that holds the name of a function from before it was wrapped. */
#define ORIGIN_NAME "foible-name"

/* A C++ or Rust name, with or without its parameters. NULL if `name` is neither. */
const char *origin_demangle(Arena *arena, const char *name, bool params);
bool origin_is_rust(const char *name);
/* The demangled name without parameters, or else the name itself. */
const char *origin_name(Arena *arena, LLVMValueRef symbol);
/* Whether the file belongs to a language's own library. */
bool origin_is_system(const char *file);
/* Where debug information says that a function begins. */
Place origin_function_place(Arena *arena, LLVMValueRef function);
/* For code that has no debug information. */
void origin_set_place(LLVMValueRef instruction, Place place);
/* That place, or else the innermost line outside system files that the instruction was inlined from; failing that, the
 * innermost. */
Place origin_place(Arena *arena, LLVMValueRef instruction);
/* Adds to a diagnostic how a root comes to `instruction`, or to `symbol` if that is NULL. `reach` is graph_reach's. */
void origin_add_chain(Diags *diags, Diagnostic *diagnostic, const Table *reach, LLVMValueRef symbol,
                      LLVMValueRef instruction);

#endif
