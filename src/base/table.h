/* A hash table from byte strings to pointers. It cannot be walked, so no output can depend on its order. */
#ifndef FOIBLE_BASE_TABLE_H
#define FOIBLE_BASE_TABLE_H

#include "base/text.h"

/* All zeros is empty. */
typedef struct {
  struct TableEntry *entries;
  size_t count, capacity;
} Table;

/* NULL if the key is absent. */
void *table_find(const Table *table, Bytes key);
/* The key's value, added as NULL if it is absent. The key is copied. Valid until the next addition. */
void **table_slot(Arena *arena, Table *table, Bytes key);

static inline void *table_get(const Table *table, const char *key) { return table_find(table, bytes_of(key)); }
static inline void table_put(Arena *arena, Table *table, const char *key, void *value) {
  *table_slot(arena, table, bytes_of(key)) = value;
}

/* The same, keyed by an address. */
static inline void *table_get_at(const Table *table, const void *key) {
  return table_find(table, (Bytes){(const char *)&key, sizeof key});
}
static inline void table_put_at(Arena *arena, Table *table, const void *key, void *value) {
  *table_slot(arena, table, (Bytes){(const char *)&key, sizeof key}) = value;
}

#endif
