/* A quirk is known by its name and signature, and a site by its type and reason. Lines, numbers and the order of
 * definitions are not compared: rewriting a macro changes them all, and nothing that a host reads. */
#include "run/decode/compare.h"

#include "script/program/protocol.h"

#include <inttypes.h>

/* All the definitions of one name and signature on one back end. */
typedef struct {
  const char *name, *signature;
  Strings replaces, verdicts;
  SiteList sites;
} Covered;

typedef struct {
  Arena *arena;
  Changes changes;
  Change next; /* where the comparison is */
} Comparison;

static const char *key_of(Arena *arena, const char *name, const char *signature) {
  return arena_printf(arena, "%s\n%s", name, signature);
}

static const Device *device_named(const Version *version, const char *backend) {
  EACH (device, version->survey.devices)
    if (string_equal((*device)->backend->name, backend))
      return *device;
  return NULL;
}

static void add_verdicts(Arena *arena, const Version *version, const char *backend, const Table *covered) {
  EACH (verdict, version->verdicts) {
    Covered *entry = table_get(covered, key_of(arena, verdict->name, verdict->signature));
    if (entry && strings_contain(strings_copy(arena, verdict->backends), backend))
      strings_add_once(arena, &entry->verdicts,
                       verdict->assume ? arena_printf(arena, "%s assuming %s", verdict->verdict, verdict->assume)
                                       : verdict->verdict);
  }
}

/* Adds to `keys` those that `other` lacks. */
static Table gather(Arena *arena, const Version *version, const Device *device, const Table *other, Strings *keys) {
  Table covered = {0};
  EACH (check, version->survey.checks) {
    if (check->selection != device->selection)
      continue;
    const Quirk *quirk = check->quirk;
    const char *signature = quirk->signature ? quirk->signature->text : "(...) -> never";
    const char *key = key_of(arena, quirk->name, signature);
    Covered *entry = table_get(&covered, key);
    if (!entry) {
      entry = arena_copy(arena, &(Covered){.name = quirk->name, .signature = signature}, sizeof *entry);
      table_put(arena, &covered, key, entry);
      if (!table_get(other, key))
        PUSH(arena, *keys, key);
    }
    EACH (symbol, quirk->symbols)
      strings_add_once(arena, &entry->replaces, *symbol);
    if (quirk->instruction)
      strings_add_once(arena, &entry->replaces, arena_printf(arena, "the instruction %s", quirk->instruction));
    if (quirk->has_ulp)
      strings_add_once(arena, &entry->verdicts, arena_printf(arena, "within %" PRIu64 " ulp", quirk->ulp));
    const SiteList sites = survey_sites(&version->survey, device, check);
    EACH (site, sites)
      PUSH(arena, entry->sites, *site);
  }
  add_verdicts(arena, version, device->backend->name, &covered);
  return covered;
}

static void note(Comparison *c, const char *kind, ChangeSide old, ChangeSide new) {
  if (string_equal(old.text, new.text))
    return;
  Change change = c->next;
  change.kind = kind;
  change.old = old;
  change.new = new;
  PUSH(c->arena, c->changes, change);
}

static ChangeSide listed(Arena *arena, const Strings *strings) {
  if (strings)
    strings_sort(*strings);
  return (ChangeSide){.text = strings ? strings_join(arena, *strings, ", ") : NULL};
}

static ChangeSide side_of(Arena *arena, const foible_site *site) {
  if (!site)
    return (ChangeSide){0};
  const char *code = site->code < 0 ? "" : arena_printf(arena, ", code %" PRId64, site->code);
  return (ChangeSide){
      arena_printf(arena, "%s%s, keeps %s", survey_site_text(arena, site), code, survey_keeps(arena, site->keeps)),
      site};
}

/* Pairs the sites that are most alike first: the same throw, then the same reason, then the same type. */
static void compare_sites(Comparison *c, SiteList old, SiteList new) {
  enum { SAME_TYPE = 1, SAME_REASON = 2 };
  for (unsigned wanted = SAME_TYPE | SAME_REASON; wanted; wanted--)
    EACH (before, old)
      EACH (after, new) {
        if (!*before || !*after || (wanted & SAME_TYPE && !string_equal((*before)->type, (*after)->type)) ||
            (wanted & SAME_REASON && !string_equal((*before)->reason, (*after)->reason)))
          continue;
        note(c, "site", side_of(c->arena, *before), side_of(c->arena, *after));
        *before = *after = NULL;
      }
  EACH (before, old)
    note(c, "site", side_of(c->arena, *before), (ChangeSide){0});
  EACH (after, new)
    note(c, "site", (ChangeSide){0}, side_of(c->arena, *after));
}

static void compare_quirk(Comparison *c, const Covered *old, const Covered *new) {
  const Covered *either = old ? old : new;
  c->next.quirk = either->name;
  c->next.signature = either->signature;
  note(c, "coverage", listed(c->arena, old ? &old->replaces : NULL), listed(c->arena, new ? &new->replaces : NULL));
  if (old && new)
    note(c, "verdict", listed(c->arena, &old->verdicts), listed(c->arena, &new->verdicts));
  compare_sites(c, old ? old->sites : (SiteList){0}, new ? new->sites : (SiteList){0});
}

/* As much as tells whether a host that reads one can read the other. */
static ChangeSide describe_protocol(Arena *arena, const Protocol *protocol) {
  Text text = {.arena = arena};
  text_printf(&text, "%s (%zu bytes", protocol->name, protocol->layout ? protocol->layout->size : 0);
  for (PartName name = 0; name < PART_COUNT; name++) {
    const ProtocolPart *part = &protocol->parts[name];
    if (part->kind == PART_NUMBER)
      text_printf(&text, "; %s in %u bits at bit %zu%s", protocol_part_names[name], part->bits,
                  part->offset * 8 + part->shift, part->from ? ", from 1" : "");
    else if (part->kind)
      text_printf(&text, "; %s as %s in %zu bytes at %zu", protocol_part_names[name], protocol_kind_names[part->kind],
                  part->size, part->offset);
  }
  text_printf(&text, "%s%s)", protocol->prints ? "; prints " : "", protocol->prints ? protocol->prints : "");
  return (ChangeSide){.text = text_string(&text)};
}

static void compare_backend(Comparison *c, const char *backend, const Version *old, const Version *new) {
  const Device *before = device_named(old, backend);
  const Device *after = device_named(new, backend);
  c->next = (Change){.backend = backend};
  note(c, "backend", (ChangeSide){.text = before ? before->triple : NULL},
       (ChangeSide){.text = after ? after->triple : NULL});
  if (!before || !after)
    return;
  if (string_equal(before->protocol->name, after->protocol->name))
    note(c, "protocol", describe_protocol(c->arena, before->protocol), describe_protocol(c->arena, after->protocol));
  else
    note(c, "protocol", (ChangeSide){.text = before->protocol->name}, (ChangeSide){.text = after->protocol->name});
  Strings keys = {0};
  const Table was = gather(c->arena, old, before, &(Table){0}, &keys);
  const Table is = gather(c->arena, new, after, &was, &keys);
  strings_sort(keys);
  EACH (key, keys)
    compare_quirk(c, table_get(&was, *key), table_get(&is, *key));
}

Changes compare_versions(Arena *arena, const Version *old, const Version *new) {
  Comparison comparison = {.arena = arena};
  Strings backends = {0};
  EACH (device, old->survey.devices)
    strings_add_once(arena, &backends, (*device)->backend->name);
  EACH (device, new->survey.devices)
    strings_add_once(arena, &backends, (*device)->backend->name);
  strings_sort(backends);
  EACH (backend, backends)
    compare_backend(&comparison, *backend, old, new);
  return comparison.changes;
}
