/* Runs scripts, and collects what they define into a Program. */
#ifndef FOIBLE_SCRIPT_SCRIPT_H
#define FOIBLE_SCRIPT_SCRIPT_H

#include "script/sandbox/options.h"

/* Loads the library. All of it, the Lua state too, goes with the arena. Errors in scripts go to `diags`. */
Program *script_open(Arena *arena, Diags *diags, ScriptOptions options);
void script_load_file(Program *program, const char *path);
void script_load_string(Program *program, const char *name, Bytes text);

/* These load more of the library: one part, those that compute with a type, or with NULL all. They add to the program's
 * quirks, so a Selection is then out of date. False if there was nothing to load. */
bool script_load_part(const Program *program, const LibraryPart *part, Diags *diags);
bool script_load_parts(const Program *program, const char *type, Diags *diags);

#endif
