#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

/* AddressSanitizer sees inside a block only if the gaps between objects are poisoned. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#endif
#endif
#ifndef RED_ZONE
#define RED_ZONE 0
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

enum { SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20 };

struct ArenaBlock {
  struct ArenaBlock *next;
  size_t size;
  max_align_t data[];
};

struct ArenaCleanup {
  struct ArenaCleanup *next;
  void (*cleanup)(void *data);
  void *data;
};

static void *resize_with_libc(void *user, void *block, size_t old_size, size_t new_size) {
  (void)user;
  (void)old_size;
  if (new_size)
    return realloc(block, new_size);
  free(block);
  return NULL;
}

Heap heap_make(const foible_allocator *allocator) {
  if (allocator && allocator->resize)
    return (Heap){.allocator = *allocator};
  return (Heap){.allocator = {.resize = resize_with_libc}};
}

static void jump_back(void *landing) { longjmp(*(jmp_buf *)landing, 1); }

bool heap_try(Heap *heap, void (*work)(void *data), void *data) {
  const Trap outer = heap->trap;
  jmp_buf landing;
  if (setjmp(landing)) {
    heap->trap = outer;
    return false;
  }
  heap->trap = (Trap){jump_back, &landing};
  work(data);
  heap->trap = outer;
  return true;
}

void heap_fail(Heap *heap) {
  heap->trap.unwind(heap->trap.data);
  __builtin_unreachable();
}

void arena_free(Arena *arena) {
  for (const struct ArenaCleanup *entry = arena->cleanups; entry; entry = entry->next)
    entry->cleanup(entry->data);
  const foible_allocator allocator = arena->heap->allocator;
  struct ArenaBlock *block = arena->blocks;
  *arena = arena_make(arena->heap);
  while (block) {
    struct ArenaBlock *next = block->next;
    ASAN_UNPOISON_MEMORY_REGION(block, block->size);
    allocator.resize(allocator.user, block, block->size, 0);
    block = next;
  }
}

static char *add_block(Arena *arena, size_t room) {
  const size_t size = sizeof(struct ArenaBlock) + room;
  arena->hit_ceiling = arena->ceiling && arena->size + size > arena->ceiling;
  if (arena->hit_ceiling)
    return NULL;
  struct ArenaBlock *block = arena->heap->allocator.resize(arena->heap->allocator.user, NULL, 0, size);
  if (!block)
    return NULL;
  block->next = arena->blocks;
  block->size = size;
  arena->blocks = block;
  arena->size += size;
  ASAN_POISON_MEMORY_REGION(block->data, room);
  return (char *)block->data;
}

static void *try_alloc(Arena *arena, size_t size) {
  const size_t alignment = alignof(max_align_t);
  const size_t padded = (size + RED_ZONE + alignment - (size > 0)) / alignment * alignment;
  char *object = arena->next;
  if (object && padded <= (size_t)(arena->end - object)) {
    arena->next += padded;
  } else {
    size_t room = arena->size < SMALLEST_BLOCK ? SMALLEST_BLOCK : arena->size;
    room = room > LARGEST_BLOCK ? LARGEST_BLOCK : room;
    const bool alone = padded > room / 4;
    object = add_block(arena, alone ? padded : room);
    if (!object)
      return NULL;
    if (!alone) {
      arena->next = object + padded;
      arena->end = object + room;
    }
  }
  ASAN_UNPOISON_MEMORY_REGION(object, size);
  return object;
}

void *arena_reserve(Arena *arena, size_t size) {
  void *object = size > SIZE_MAX / 2 ? NULL : try_alloc(arena, size);
  if (!object)
    heap_fail(arena->heap);
  return object;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total))
    heap_fail(arena->heap);
  return memset(arena_reserve(arena, total), 0, total);
}

void arena_defer(Arena *arena, void (*cleanup)(void *data), void *data) {
  struct ArenaCleanup *entry = try_alloc(arena, sizeof *entry);
  if (!entry) {
    cleanup(data);
    heap_fail(arena->heap);
  }
  *entry = (struct ArenaCleanup){arena->cleanups, cleanup, data};
  arena->cleanups = entry;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
  char *copy = arena_reserve(arena, size + 1);
  copy[size] = '\0';
  return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(Arena *arena, const char *string) {
  return string ? arena_copy(arena, string, strlen(string)) : NULL;
}

char *arena_format(Arena *arena, char *buffer, size_t size, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  const int length = vsnprintf(buffer, size, format, again);
  va_end(again);
  if (length < 0)
    buffer[0] = '\0';
  if (length < (int)size)
    return buffer;
  char *string = arena_reserve(arena, (size_t)length + 1);
  (void)vsnprintf(string, (size_t)length + 1, format, args);
  return string;
}

char *arena_vprintf(Arena *arena, const char *format, va_list args) {
  char buffer[ARENA_SHORT_STRING];
  char *string = arena_format(arena, buffer, sizeof buffer, format, args);
  return string == buffer ? arena_strdup(arena, buffer) : string;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *string = arena_vprintf(arena, format, args);
  va_end(args);
  return string;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity)
    return items;
  const size_t wanted = count ? count * 2 : 2;
  void *grown = arena_alloc(arena, wanted, size);
  *capacity = wanted;
  return count ? memcpy(grown, items, count * size) : grown;
}
