/* Copies one function, with all that it uses, from one module into another. */
#ifndef FOIBLE_IR_IMPORT_H
#define FOIBLE_IR_IMPORT_H

#include "base/job.h"

#include <llvm-c/Types.h>

/* The function has a body; its module may be of another context, and is left as it was. NULL after an error. */
LLVMValueRef import_function(Job *job, LLVMModuleRef into, LLVMValueRef function);

#endif
