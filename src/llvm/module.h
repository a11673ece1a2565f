/* LLVM modules: reading them with clear errors, and the small chores that the C API leaves to its users. */
#ifndef FOIBLE_LLVM_MODULE_H
#define FOIBLE_LLVM_MODULE_H

#include "base/tool.h"

#include <llvm-c/Core.h>

enum { MODULE_OLDEST = 14 }; /* of the versions of LLVM whose IR is read and written */

/* A context whose errors become the job's diagnostics, where LLVM would end the process. */
LLVMContextRef module_context(Job *job);
/* Parses and verifies text or bitcode, which a NUL follows. NULL after an error. */
LLVMModuleRef module_parse(Job *job, LLVMContextRef context, const char *name, Bytes content);
LLVMModuleRef module_read(Job *job, LLVMContextRef context, const char *path);
/* Has that version's `llvm-as` make bitcode of the text. Up to 16, it can keep the types of pointers. */
ToolOutcome module_assemble(Job *job, unsigned version, bool keeps_types, Bytes text, Bytes *bitcode);
/* The verifier's complaint, or NULL. */
const char *module_verify(Arena *arena, LLVMModuleRef module);
/* Runs a pipeline as `opt -passes` spells it. `machine` is an LLVMTargetMachineRef or NULL. Gives an error or NULL. */
const char *module_run_passes(Arena *arena, LLVMModuleRef module, const char *pipeline, void *machine);
/* The same for one function, with passes that cannot fail. */
void module_run_passes_on(LLVMValueRef function, const char *pipeline);

/* Copies and disposes of a string that LLVM made. */
const char *module_take_string(Arena *arena, char *message);
const char *module_name_of(LLVMValueRef value);
/* The function that a call or invoke names directly, or NULL. */
LLVMValueRef module_callee(LLVMValueRef instruction);
/* `target` is a function or a call. */
void module_add_attribute(LLVMValueRef target, LLVMAttributeIndex index, const char *name);
bool module_has_attribute(LLVMValueRef target, LLVMAttributeIndex index, const char *name);
/* Declares the intrinsic of this name, with or without its type suffix, that has this type. NULL if there is none. */
LLVMValueRef module_intrinsic(LLVMModuleRef module, const char *name, LLVMTypeRef type);

#define MODULE_FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

#endif
