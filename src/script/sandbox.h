/* The Lua that scripts get: no files, processes or environment, and limits that a script cannot catch. */
#ifndef FOIBLE_SCRIPT_SANDBOX_H
#define FOIBLE_SCRIPT_SANDBOX_H

#include "script/state.h"

/* Makes script->main, which is closed with the program's arena. */
void sandbox_new(Script *script);
/* Fills in the globals. Needs state_protect. */
void sandbox_open(lua_State *L);
/* Gives the next script its allowance. */
void sandbox_begin(Script *script, const char *name);
/* Counts a definition, and ends the script if it is one too many. */
void sandbox_count_definition(lua_State *L);

/* Whether a limit or a cancellation is ending the script. */
bool sandbox_stopped(const Script *script);
/* Lua ran out of memory: decides whether the limit or the allocator was the cause. */
void sandbox_memory_failed(Script *script);
/* Reports what stopped the script, if anything did. */
bool sandbox_report(Script *script, Diags *diags);
/* Whether stock Lua has this global and scripts do not. */
bool sandbox_withholds(const char *name);

#endif
