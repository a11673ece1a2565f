/* What each language's front end emits, and how that becomes neutral IR. */
#ifndef FOIBLE_APPLY_FRONTEND_FRONTEND_H
#define FOIBLE_APPLY_FRONTEND_FRONTEND_H

#include "apply/walk/walk.h"

/* load.c: reads and links the modules, and lists the entries. */
bool load_module(Walk *walk, const ApplyRequest *request);
/* Makes all but the entries internal, so that what is not reached goes. */
void load_close(Walk *walk);

/* retarget.c */
/* The attribute of a function from a library that was compiled for the device, in a module that was not. */
#define RETARGET_NATIVE "foible-native"
void retarget_function(Walk *walk, LLVMValueRef function);
/* Keeps a function that the host would define apart from a device's of the same name. */
void retarget_declaration(Walk *walk, LLVMValueRef function);

/* processor.c */
/* Takes from a function of the device's own what added code would make false, and answers its library's questions. */
void processor_adapt(Walk *walk, LLVMValueRef function);
/* Has the output be for the processor that the functions were compiled for. False after an error. */
bool processor_follow(Walk *walk);

/* julia.c */
bool julia_wrote(LLVMModuleRef module);
/* Moves the pointers that its collector tracks to space 0. */
void julia_remove_spaces(LLVMModuleRef module);
/* Deals with the variables that Julia would fill in as it loads the code. */
void julia_settle_variables(Arena *arena, LLVMModuleRef module);
/* Marks the parameters of a kernel that are a `Ptr`, which before Julia 1.12 is an integer. */
void julia_mark_addresses(Arena *arena, LLVMValueRef kernel);
/* Removes what serves Julia's garbage collector and scheduler. */
void julia_clean(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function);
/* Whether the function is one of the wrappers and stubs that only Julia's runtime calls. */
bool julia_is_wrapper(LLVMValueRef function);
/* For a call that throws an object: the symbol of that object, its type or its constructor. Otherwise NULL. */
LLVMValueRef julia_thrown_symbol(LLVMModuleRef module, LLVMValueRef call);
/* Whether the call throws from within Base's own division of integers, which has only a DivideError to throw. */
bool julia_fails_to_divide(Arena *arena, LLVMValueRef call);
/* The type that such a symbol names, or NULL. */
const char *julia_type_named_by(Arena *arena, LLVMValueRef symbol);

/* operators.c */
void operators_forward(Walk *walk);

#endif
