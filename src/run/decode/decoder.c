/* Reads a manifest into the decoder's tables. The file may be damaged, so each part is checked against the mailbox's
 * size here, and decoding itself can trust the tables. */
#include "run/decode/decoder.h"

#include "base/json_value.h"
#include "script/program/protocol.h"

#include <limits.h>

enum { MANIFEST_FORMAT = 1, LARGEST_MAILBOX = 1 << 24 };

_Static_assert(+DECODING_PARTS == +PART_COUNT && +DECODING_GROUP_X == +PART_GROUP_X &&
                   +DECODING_POINTER == +PART_POINTER,
               "the decoder numbers parts as scripts do");

static bool read_part(Arena *arena, const JsonValue *object, size_t mailbox_size, PartName name, decoding_part *part) {
  const char *kind = json_value_string(arena, object, "kind");
  for (unsigned i = PART_NUMBER; i <= PART_POINTER; i++)
    part->kind = string_equal(kind, protocol_kind_names[i]) ? i : part->kind;
  part->offset = (unsigned)json_value_count(object, "offset", LARGEST_MAILBOX, LARGEST_MAILBOX);
  part->size =
      (unsigned)json_value_count(object, "size", part->kind == PART_TEXT ? LARGEST_MAILBOX : sizeof(uint64_t), 0);
  part->shift = (unsigned)json_value_count(object, "shift", 63, 0);
  part->bits = (unsigned)json_value_count(object, "bits", 64, 0);
  part->from = (unsigned)json_value_count(object, "from", 1, 0);
  const bool is_text = name == PART_TYPE || name == PART_REASON;
  return part->size && part->offset + part->size <= mailbox_size &&
         (is_text ? part->kind == PART_TEXT || part->kind == PART_POINTER : part->kind == PART_NUMBER && part->bits);
}

static bool read_layout(Arena *arena, const JsonValue *layout, decoding_tables *tables) {
  const int64_t size = json_value_count(layout, "size", LARGEST_MAILBOX, -1);
  const JsonValue *parts = json_value_member(layout, "read", JSON_VALUE_OBJECT);
  const JsonValue *codes = json_value_member(layout, "codes", JSON_VALUE_ARRAY);
  if (size < 0 || !codes)
    return false;
  tables->size = (size_t)size;
  for (PartName name = 0; name < PART_COUNT; name++) {
    const JsonValue *part = json_value_member(parts, protocol_part_names[name], JSON_VALUE_OBJECT);
    if (part && !read_part(arena, part, tables->size, name, &tables->parts[name]))
      return false;
  }
  decoding_code *list = NEW_ARRAY(arena, decoding_code, codes->count);
  tables->codes = list;
  for (const JsonValue *object = codes->first; object; object = object->next) {
    const decoding_code code = {json_value_string(arena, object, "type"),
                                json_value_count(object, "code", UINT32_MAX, -1)};
    if (!code.type || code.code < 0)
      return false;
    list[tables->code_count++] = code;
  }
  return true;
}

static bool read_sites(Arena *arena, const JsonValue *sites, const char *prints, decoding_tables *tables) {
  decoding_site *list = NEW_ARRAY(arena, decoding_site, sites->count);
  tables->sites = list;
  tables->first_site = (uint32_t)json_value_count(sites->first, "site", INT_MAX, 1);
  for (const JsonValue *object = sites->first; object; object = object->next) {
    const foible_site site = {.number = (uint32_t)json_value_count(object, "site", UINT32_MAX, 0),
                              .type = json_value_string(arena, object, "type"),
                              .reason = json_value_string(arena, object, "reason"),
                              .code = json_value_count(object, "code", UINT32_MAX, -1),
                              .place = {json_value_string(arena, object, "file"),
                                        (int)json_value_count(object, "line", INT_MAX, 0),
                                        (int)json_value_count(object, "column", INT_MAX, 0)}};
    if (!site.number || site.number != tables->first_site + tables->site_count || !site.type || !site.reason)
      return false;
    const PrintedLine line = prints ? protocol_line(arena, prints, &site) : (PrintedLine){0};
    list[tables->site_count++] = (decoding_site){site.type,         site.reason, site.place.file, site.place.line,
                                                 site.place.column, site.code,   line.before,     line.after};
  }
  return true;
}

const char *decoder_open(Arena *arena, Bytes manifest, Decoder *decoder) {
  const JsonValue *root = json_value_parse(arena, manifest);
  const JsonValue *sites = json_value_member(root, "sites", JSON_VALUE_ARRAY);
  const JsonValue *layout = json_value_member(root, "layout", JSON_VALUE_OBJECT);
  *decoder = (Decoder){.backend = json_value_string(arena, root, "backend"),
                       .protocol = json_value_string(arena, root, "protocol"),
                       .is_argument = string_equal(json_value_string(arena, root, "mailbox"), "argument")};
  if (!root)
    return "it is not JSON";
  if (json_value_count(root, "format", INT_MAX, 0) > MANIFEST_FORMAT)
    return "it was written by a newer Foible";
  if (!sites || !layout || !decoder->backend || !decoder->protocol)
    return "it lacks `backend`, `protocol`, `layout` or `sites`";
  if (!read_layout(arena, layout, &decoder->tables))
    return "its `layout` is damaged";
  if (!read_sites(arena, sites, json_value_string(arena, layout, "prints"), &decoder->tables))
    return "its `sites` are damaged";
  return NULL;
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
