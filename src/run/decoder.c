/* Reads a manifest into the decoder's tables. The file may be damaged, so each part is checked against the mailbox's
 * size here, and decoding itself can trust the tables. */
#include "run/decoder.h"

#include "base/json.h"
#include "script/protocol.h"

#include <limits.h>

enum { MANIFEST_FORMAT = 1, LARGEST_MAILBOX = 1 << 24 };

_Static_assert(+DECODING_PARTS == +PART_COUNT && +DECODING_GROUP_X == +PART_GROUP_X &&
                   +DECODING_POINTER == +PART_POINTER,
               "the decoder numbers parts as scripts do");

/* NULL unless it has this type. */
static json_object *member(json_object *object, const char *key, json_type type) {
  json_object *value = json_object_object_get(object, key);
  return json_object_is_type(value, type) ? value : NULL;
}

static const char *string_in(Arena *arena, json_object *object, const char *key) {
  return arena_strdup(arena, json_object_get_string(member(object, key, json_type_string)));
}

static int64_t number_in(json_object *object, const char *key, int64_t most, int64_t otherwise) {
  json_object *value = member(object, key, json_type_int);
  const int64_t number = value ? json_object_get_int64(value) : -1;
  return number >= 0 && number <= most ? number : otherwise;
}

static bool read_part(json_object *object, size_t mailbox_size, PartName name, decoding_part *part) {
  const char *kind = json_object_get_string(member(object, "kind", json_type_string));
  for (unsigned i = PART_NUMBER; i <= PART_POINTER; i++)
    part->kind = string_equal(kind, protocol_kind_names[i]) ? i : part->kind;
  part->offset = (unsigned)number_in(object, "offset", LARGEST_MAILBOX, LARGEST_MAILBOX);
  part->size = (unsigned)number_in(object, "size", part->kind == PART_TEXT ? LARGEST_MAILBOX : sizeof(uint64_t), 0);
  part->shift = (unsigned)number_in(object, "shift", 63, 0);
  part->bits = (unsigned)number_in(object, "bits", 64, 0);
  part->from = (unsigned)number_in(object, "from", 1, 0);
  const bool is_text = name == PART_TYPE || name == PART_REASON;
  return part->size && part->offset + part->size <= mailbox_size &&
         (is_text ? part->kind > PART_NUMBER : part->kind == PART_NUMBER && part->bits);
}

static bool read_layout(Arena *arena, json_object *layout, decoding_tables *tables) {
  const int64_t size = number_in(layout, "size", LARGEST_MAILBOX, -1);
  json_object *codes = member(layout, "codes", json_type_array);
  if (size < 0 || !codes)
    return false;
  tables->size = (size_t)size;
  for (PartName name = 0; name < PART_COUNT; name++) {
    json_object *part = json_object_object_get(member(layout, "read", json_type_object), protocol_part_names[name]);
    if (part && !read_part(part, tables->size, name, &tables->parts[name]))
      return false;
  }
  tables->code_count = json_object_array_length(codes);
  decoding_code *list = NEW_ARRAY(arena, decoding_code, tables->code_count);
  tables->codes = list;
  for (size_t i = 0; i < tables->code_count; i++) {
    json_object *code = json_object_array_get_idx(codes, i);
    list[i] = (decoding_code){string_in(arena, code, "type"), number_in(code, "code", UINT32_MAX, -1)};
    if (!list[i].type || list[i].code < 0)
      return false;
  }
  return true;
}

static bool read_sites(Arena *arena, json_object *sites, const char *prints, decoding_tables *tables) {
  tables->site_count = json_object_array_length(sites);
  decoding_site *list = NEW_ARRAY(arena, decoding_site, tables->site_count);
  tables->sites = list;
  for (size_t i = 0; i < tables->site_count; i++) {
    json_object *object = json_object_array_get_idx(sites, i);
    const foible_site site = {.number = (uint32_t)number_in(object, "site", UINT32_MAX, 0),
                              .type = string_in(arena, object, "type"),
                              .reason = string_in(arena, object, "reason"),
                              .code = number_in(object, "code", UINT32_MAX, -1),
                              .place = {string_in(arena, object, "file"), (int)number_in(object, "line", INT_MAX, 0),
                                        (int)number_in(object, "column", INT_MAX, 0)}};
    if (site.number != i + 1 || !site.type || !site.reason)
      return false;
    const PrintedLine line = prints ? protocol_line(arena, prints, &site) : (PrintedLine){0};
    list[i] = (decoding_site){site.type,         site.reason, site.place.file, site.place.line,
                              site.place.column, site.code,   line.before,     line.after};
  }
  return true;
}

static void release(void *value) { json_object_put(value); }

const char *decoder_open(Arena *arena, Bytes manifest, Decoder *decoder) {
  json_object *root = json_tokener_parse(arena_copy(arena, manifest.data, manifest.size));
  arena_defer(arena, release, root);
  json_object *sites = member(root, "sites", json_type_array);
  json_object *layout = member(root, "layout", json_type_object);
  *decoder = (Decoder){.backend = string_in(arena, root, "backend"), .protocol = string_in(arena, root, "protocol")};
  if (!root)
    return "it is not JSON";
  if (number_in(root, "format", INT_MAX, 0) > MANIFEST_FORMAT)
    return "it was written by a newer Foible";
  if (!sites || !layout || !decoder->backend || !decoder->protocol)
    return "it lacks `backend`, `protocol`, `layout` or `sites`";
  if (!read_layout(arena, layout, &decoder->tables))
    return "its `layout` is damaged";
  return read_sites(arena, sites, string_in(arena, layout, "prints"), &decoder->tables) ? NULL
                                                                                        : "its `sites` are damaged";
}

int decoder_read(const Decoder *decoder, const void *mailbox, const foible_launch *launch, foible_thrown *thrown) {
  decoding_launch known = {0};
  if (launch) {
    known = (decoding_launch){.text_at = launch->text_at, .user = launch->user, .printed = launch->printed};
    memcpy(known.group_size, launch->group_size, sizeof known.group_size);
    memcpy(known.group_count, launch->group_count, sizeof known.group_count);
  }
  decoding_exception read;
  const int outcome = decoding_read(&decoder->tables, mailbox, &known, &read);
  *thrown = (foible_thrown){.type = outcome > 0 && !read.type ? "Unknown" : read.type,
                            .reason = read.reason,
                            .place = {read.file, read.line, read.column},
                            .site = read.site,
                            .code = read.code,
                            .thread = read.thread};
  memcpy(thrown->local, read.local, sizeof read.local);
  memcpy(thrown->group, read.group, sizeof read.group);
  return outcome;
}
