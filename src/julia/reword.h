/* A package's own messages, in place of the library's. */
#ifndef FOIBLE_JULIA_REWORD_H
#define FOIBLE_JULIA_REWORD_H

#include "script/program/program.h"

/* Changes the reason of each @gputhrow in the code whose text, or else one of `names`, is a key of the package's
 * `reasons`. Each key that is used goes into `used`. */
const char *reword(Arena *arena, const JuliaPackage *package, Strings names, const char *code, Table *used);

#endif
