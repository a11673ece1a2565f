/* Open addressing. Most keys are addresses, so one that fits in a word is kept in the entry and not copied. */
#include "base/table.h"

struct TableEntry {
  union {
    uint64_t word;
    const char *data;
  } key;
  uint32_t size; /* of the key, plus one; 0 in a free entry */
  uint32_t hash;
  void *value;
};

static bool is_short(size_t size) { return size <= sizeof(uint64_t); }

/* An entry for the key, which borrows a long one. */
static struct TableEntry entry_for(Bytes key) {
  struct TableEntry entry = {.size = (uint32_t)key.size + 1};
  uint64_t hash = key.size;
  for (size_t at = 0; at < key.size; at += sizeof entry.key.word) {
    entry.key.word = 0;
    if (key.size - at >= sizeof entry.key.word)
      memcpy(&entry.key.word, key.data + at, sizeof entry.key.word);
    else
      memcpy(&entry.key.word, key.data + at, key.size - at);
    const Uint128 product = (Uint128)(hash ^ entry.key.word) * 0x9e3779b97f4a7c15U;
    hash = (uint64_t)product ^ (uint64_t)(product >> 64);
  }
  entry.hash = (uint32_t)(hash ^ hash >> 32);
  if (!is_short(key.size))
    entry.key.data = key.data;
  return entry;
}

static bool same_key(const struct TableEntry *a, const struct TableEntry *b) {
  return a->hash == b->hash && a->size == b->size &&
         (is_short(a->size - 1) ? a->key.word == b->key.word : !memcmp(a->key.data, b->key.data, a->size - 1));
}

/* The entry that holds the key, or the free one where it belongs. */
static struct TableEntry *probe(const Table *table, const struct TableEntry *wanted) {
  for (size_t i = wanted->hash;; i++) {
    struct TableEntry *entry = &table->entries[i & (table->capacity - 1)];
    if (!entry->size || same_key(entry, wanted))
      return entry;
  }
}

void *table_find(const Table *table, Bytes key) {
  if (!table->count || key.size >= UINT32_MAX)
    return NULL;
  const struct TableEntry wanted = entry_for(key);
  return probe(table, &wanted)->value;
}

static void grow(Arena *arena, Table *table) {
  Table grown = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 8};
  grown.entries = NEW_ARRAY(arena, struct TableEntry, grown.capacity);
  for (size_t i = 0; i < table->capacity; i++)
    if (table->entries[i].size)
      *probe(&grown, &table->entries[i]) = table->entries[i];
  *table = grown;
}

void **table_slot(Arena *arena, Table *table, Bytes key) {
  if (key.size >= UINT32_MAX)
    heap_fail(arena->heap);
  if (4 * table->count >= 3 * table->capacity)
    grow(arena, table);
  struct TableEntry wanted = entry_for(key), *entry = probe(table, &wanted);
  if (!entry->size) {
    if (!is_short(key.size))
      wanted.key.data = arena_copy(arena, key.data, key.size);
    *entry = wanted;
    table->count++;
  }
  return &entry->value;
}
