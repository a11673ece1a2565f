/* An atomic operation of a body, as IR for Julia's `llvmcall`. Julia's own atomics know no address space or scope. */
#ifndef FOIBLE_JULIA_ATOMIC_H
#define FOIBLE_JULIA_ATOMIC_H

#include "body/body.h"

/* The IR takes the operands, but the address as a UInt64: Julia's versions pass a pointer in different ways. */
const char *atomic_spell_ir(Arena *arena, const Backend *backend, const Expr *expr);

#endif
