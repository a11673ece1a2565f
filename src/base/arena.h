/* Memory. Objects live in an arena and go together, so no error path can leak them.
 * Allocation never returns NULL: a failure unwinds to the innermost trap of the heap. */
#ifndef FOIBLE_BASE_ARENA_H
#define FOIBLE_BASE_ARENA_H

#include "foible.h"

#include <stdarg.h>
#include <string.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

__extension__ typedef __int128 Int128;
__extension__ typedef unsigned __int128 Uint128;

/* What to do when memory runs out. `unwind` does not return. */
typedef struct {
  void (*unwind)(void *data);
  void *data;
} Trap;

typedef struct {
  foible_allocator allocator;
  Trap trap;
} Heap;

/* `allocator` may be NULL. */
Heap heap_make(const foible_allocator *allocator);
/* Runs `work`; false if memory ran out in it. */
bool heap_try(Heap *heap, void (*work)(void *data), void *data);
_Noreturn void heap_fail(Heap *heap);

typedef struct {
  Heap *heap;
  struct ArenaBlock *blocks;
  struct ArenaCleanup *cleanups;
  char *next, *end;
  size_t size;      /* bytes taken from the heap */
  size_t ceiling;   /* if not 0, `size` may not pass it */
  bool hit_ceiling; /* which is why an allocation has failed */
} Arena;

static inline Arena arena_make(Heap *heap) { return (Arena){.heap = heap}; }
/* Runs the cleanups, last first, and frees everything. The arena can be used again. */
void arena_free(Arena *arena);
/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, but not zeroed: pages that are never written cost nothing. */
void *arena_reserve(Arena *arena, size_t size) __attribute__((returns_nonnull));
/* Has `cleanup(data)` run when the arena is freed, or at once if that cannot be arranged. */
void arena_defer(Arena *arena, void (*cleanup)(void *data), void *data);

/* A NUL follows the copy. */
void *arena_copy(Arena *arena, const void *data, size_t size);
/* NULL stays NULL. */
char *arena_strdup(Arena *arena, const char *string);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* For a string that is needed only briefly: it is put in `buffer` if it fits, and then costs the arena nothing. */
char *arena_format(Arena *arena, char *buffer, size_t size, const char *format, va_list args) PRINTF_LIKE(4, 0);
enum { ARENA_SHORT_STRING = 256 };

#define NEW(arena, T) ((T *)arena_alloc(arena, 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, count, sizeof(T)))

/* A growing array; all zeros is empty. PUSH evaluates `vec` more than once, and `value` before it grows. */
#define VEC(T)                                                                                                         \
  struct {                                                                                                             \
    __typeof__(T) *items;                                                                                              \
    size_t count, capacity;                                                                                            \
  }
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);
#define PUSH(arena, vec, ...)                                                                                          \
  do {                                                                                                                 \
    __typeof__(*(vec).items) pushed_ = __VA_ARGS__;                                                                    \
    (vec).items =                                                                                                      \
        (__typeof__((vec).items))arena_grow(arena, (void *)(vec).items, (vec).count, &(vec).capacity, sizeof pushed_); \
    (vec).items[(vec).count++] = pushed_;                                                                              \
  } while (0)
/* `item` points at each element in turn. The loop must not push onto `vec`. */
#define EACH(item, vec)                                                                                                \
  for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count; item++)

#endif
