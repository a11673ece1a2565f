/* Work on a stack of its own. An embedding program may call from a thread or a task whose stack is far too small for
 * a deep script, or for LLVM. */
#ifndef FOIBLE_BASE_STACK_H
#define FOIBLE_BASE_STACK_H

#include <stdbool.h>
#include <stddef.h>

/* Runs `work` on this thread, with `size` bytes of stack. Nothing may jump out of it. False if there is no room. */
bool stack_run(size_t size, void (*work)(void *data), void *data);

#endif
