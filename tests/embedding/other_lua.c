/* Stands for another Lua and another LLVM in the program, exported as a host of plug-ins exports them. */
#include <stdlib.h>

void lua_newstate(void) { abort(); }
void lua_settop(void) { abort(); }

#ifdef OTHER_LLVM
void LLVMContextCreate(void) { abort(); }
void LLVMGetVersion(void) { abort(); }
#endif
