/* The parts of the library that are loaded only when something needs them. quirks/parts.lua lists them. */
#ifndef FOIBLE_SCRIPT_PARTS_H
#define FOIBLE_SCRIPT_PARTS_H

#include "script/sandbox/state.h"

/* Reads the list on top of the stack. */
void parts_read(lua_State *L);
/* Whether a file of the library is in the folder of a part. */
bool parts_are_beside(const Program *program, const char *path);

#endif
