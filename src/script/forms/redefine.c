#include "script/forms/redefine.h"

static void put_sorted(Text *key, Strings strings) {
  const Strings sorted = strings_copy(key->arena, strings_terminated(key->arena, strings));
  strings_sort(sorted);
  wire_put_list(key, strings_terminated(key->arena, sorted));
}

/* Definitions with one name, signature and guard are versions of one another, unless their `device` tables are for
 * different back ends. */
static Bytes version_key(Arena *arena, const Quirk *quirk) {
  Text key = {.arena = arena};
  wire_put_string(&key, quirk->name);
  wire_put(&key, (uintptr_t)quirk->signature);
  put_sorted(&key, quirk->when.backends);
  put_sorted(&key, quirk->when.lacks);
  put_sorted(&key, quirk->when.inexact);
  put_sorted(&key, quirk->when.versions);
  return text_bytes(&key);
}

static bool share_a_device(const Quirk *a, const Quirk *b) {
  EACH (ours, a->devices)
    EACH (theirs, b->devices)
      if (string_equal(ours->backend, theirs->backend))
        return true;
  return false;
}

typedef struct Version {
  const Quirk *quirk;
  const struct Version *next;
} Version;

static const Quirk *find_successor(const Version *versions, const Quirk *quirk) {
  for (; versions; versions = versions->next)
    if (share_a_device(versions->quirk, quirk))
      return versions->quirk;
  return NULL;
}

/* Walks back from the newest definition. At each q.redefine(), those after it join the versions that replace. */
static void mark_replaced(Script *script, Arena *arena) {
  const Program *program = script->program;
  Table newer = {0};
  size_t marks = script->redefinitions.count;
  size_t joined = program->quirks.count;
  for (size_t i = program->quirks.count; i-- > 0;) {
    if (program->quirks.items[i]->layer != LAYER_USER) /* a part of the library may come at any point */
      continue;
    for (; marks && script->redefinitions.items[marks - 1] > i; marks--)
      for (; joined > i + 1; joined--) {
        const Quirk *quirk = program->quirks.items[joined - 1];
        if (quirk->layer != LAYER_USER || quirk->broken || quirk->successor)
          continue;
        void **versions = table_slot(arena, &newer, version_key(arena, quirk));
        *versions = arena_copy(arena, &(Version){quirk, *versions}, sizeof(Version));
      }
    Quirk *quirk = program->quirks.items[i];
    quirk->successor = find_successor(table_find(&newer, version_key(arena, quirk)), quirk);
  }
}

static void free_arena(void *arena) { arena_free(arena); }

void redefine_settle(Script *script) {
  Program *program = script->program;
  if (!script->redefinitions.count)
    return;
  Arena *scratch = NEW(program->arena, Arena);
  *scratch = arena_make(program->arena->heap);
  arena_defer(program->arena, free_arena, scratch); /* in case memory runs out */
  mark_replaced(script, scratch);
  arena_free(scratch);
  size_t kept = 0;
  EACH (quirk, program->quirks)
    if ((*quirk)->successor)
      PUSH(program->arena, script->replaced, *quirk);
    else
      program->quirks.items[kept++] = *quirk;
  script->quirks_checked = program->quirks.count = kept;
  script->redefinitions.count = 0;
  /* A body that calls an old version now reaches the newest, on both sides. */
  EACH (old, script->replaced) {
    const Quirk *newest = (*old)->successor;
    while (newest->successor)
      newest = newest->successor;
    const Place place = (*old)->place;
    **old = *newest;
    (*old)->place = place;
    (*old)->successor = newest;
  }
}
