/* Which of LLVM's types each float of the body language is. */
#ifndef FOIBLE_IR_FLOATS_H
#define FOIBLE_IR_FLOATS_H

#include "script/program/type.h"

#include <llvm-c/Types.h>

LLVMTypeRef floats_lower(LLVMContextRef context, const Type *type);
/* NULL if it is no such float. */
const Type *floats_type_of(LLVMTypeRef type);

#endif
