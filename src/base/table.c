#include "base/table.h"

struct TableEntry {
  Bytes key;
  uint64_t hash;
  void *value;
};

uint64_t table_hash(Bytes key) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < key.size; i++)
    hash = (hash ^ (unsigned char)key.data[i]) * 0x100000001b3U;
  return hash ^ hash >> 32;
}

/* The entry that holds the key, or the free one where it belongs. */
static struct TableEntry *probe(const Table *table, Bytes key, uint64_t hash) {
  for (size_t i = hash;; i++) {
    struct TableEntry *entry = &table->entries[i & (table->capacity - 1)];
    if (!entry->key.data ||
        (entry->hash == hash && entry->key.size == key.size && memcmp(entry->key.data, key.data, key.size) == 0))
      return entry;
  }
}

void *table_find(const Table *table, Bytes key) {
  return table->count ? probe(table, key, table_hash(key))->value : NULL;
}

static void grow(Arena *arena, Table *table) {
  Table grown = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 8};
  grown.entries = NEW_ARRAY(arena, struct TableEntry, grown.capacity);
  for (size_t i = 0; i < table->capacity; i++)
    if (table->entries[i].key.data)
      *probe(&grown, table->entries[i].key, table->entries[i].hash) = table->entries[i];
  *table = grown;
}

void **table_slot(Arena *arena, Table *table, Bytes key) {
  if (4 * table->count >= 3 * table->capacity)
    grow(arena, table);
  const uint64_t hash = table_hash(key);
  struct TableEntry *entry = probe(table, key, hash);
  if (!entry->key.data) {
    *entry = (struct TableEntry){{arena_copy(arena, key.data, key.size), key.size}, hash, NULL};
    table->count++;
  }
  return &entry->value;
}
