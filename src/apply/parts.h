/* The parts of the library that a module needs, by the functions that it declares. */
#ifndef FOIBLE_APPLY_PARTS_H
#define FOIBLE_APPLY_PARTS_H

#include "apply/walk/walk.h"

/* Loads those that the walk is to match, and gives the quirks that it matches. */
Quirks parts_for_walk(Walk *walk);
/* The module's own functions that the late parts may come to call, which must be walked too. */
Values parts_will_call(const Walk *walk);
/* After the cut: replaces the calls that are left of the functions of the late parts. So a message that is built on the
 * heap for a throw is cut, rather than given a heap; and a heap that is exhausted ends a thread as `abort` does, where
 * a handler would go on from a state that the host never had. */
void parts_bind_late(Walk *walk);

#endif
