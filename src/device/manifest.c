/* The manifest: what each site's number stands for, and where the protocol leaves each part of an exception. */
#include "base/json.h"
#include "device/device.h"
#include "device/kernels/reader.h"
#include "script/program/protocol.h"
#include "script/script.h"

enum { MANIFEST_FORMAT = 1, SITE_ROOM = 256 };

/* A module can have very many sites, which share few strings. So each string is made into JSON once, in `quoted`. */
static const char *quote(Arena *arena, Table *quoted, const char *string) {
  if (!string)
    return "null";
  void **slot = table_slot(arena, quoted, bytes_of(string));
  return *slot ? *slot : (*slot = json_quote(arena, string));
}

static void add_number(Text *text, const char *key, int64_t number, bool known) {
  if (known)
    text_printf(text, ", \"%s\": %lld", key, (long long)number);
  else
    text_printf(text, ", \"%s\": null", key);
}

static void add_site(Text *text, Table *quoted, const Program *program, const foible_site *site) {
  Arena *arena = text->arena;
  text_printf(text, "\n    { \"site\": %u, \"type\": %s, \"reason\": %s", site->number,
              quote(arena, quoted, site->type), quote(arena, quoted, site->reason));
  add_number(text, "code", site->code, site->code >= 0);
  text_printf(text, ", \"quirk\": %s, \"file\": %s", quote(arena, quoted, site->quirk),
              quote(arena, quoted, script_short_name(program, site->place.file)));
  add_number(text, "line", site->place.line, site->place.line > 0);
  add_number(text, "column", site->place.column, site->place.column > 0);
  text_puts(text, " }");
}

/* All that a host needs to decode the mailbox, so that it can do so without the protocol's script. */
static void put_layout(Json layout, const Protocol *protocol) {
  json_put_count(layout, "size", protocol->layout ? protocol->layout->size : 0);
  const Json read = json_put_object(layout, "read");
  for (PartName name = 0; name < PART_COUNT; name++) {
    const ProtocolPart *part = &protocol->parts[name];
    if (!part->kind)
      continue;
    const Json object = json_put_object(read, protocol_part_names[name]);
    json_put_string(object, "kind", protocol_kind_names[part->kind]);
    json_put_count(object, "offset", part->offset);
    json_put_count(object, "size", part->size);
    if (part->kind == PART_NUMBER) {
      json_put_count(object, "shift", part->shift);
      json_put_count(object, "bits", part->bits);
      json_put_count(object, "from", part->from);
    }
  }
  const Json codes = json_put_array(layout, "codes");
  EACH (code, protocol->codes) {
    const Json object = json_put_object(codes, NULL);
    json_put_string(object, "type", code->type);
    json_put_integer(object, "code", code->code);
  }
  json_put_string(layout, "prints", protocol->prints);
}

static void put_reader(Json reader, const Device *device) {
  json_put_string(reader, "kernel", READER_KERNEL);
  json_put_count(reader, "size", reader_size(device));
  for (PartName name = PART_TYPE; name <= PART_REASON; name++)
    if (device->protocol->parts[name].kind == PART_POINTER)
      json_put_count(reader, protocol_part_names[name], reader_text_offset(device, name));
}

const char *device_manifest(const Device *device) {
  const Json root = json_root(device->job->arena);
  json_put_integer(root, "format", MANIFEST_FORMAT);
  json_put_string(root, "backend", device->backend->name);
  json_put_string(root, "protocol", device->protocol->name);
  json_put_string(root, "mailbox",
                  !device->protocol->layout ? NULL
                  : device->passes_mailbox  ? "argument"
                                            : DEVICE_MAILBOX);
  put_layout(json_put_object(root, "layout"), device->protocol);
  if (LLVMGetNamedFunction(device->module, READER_KERNEL))
    put_reader(json_put_object(root, "reader"), device);
  if (device->heap) {
    static const char *const places[] = {[HEAP_OWN] = "device", [HEAP_GLOBAL] = "global", [HEAP_ARGUMENT] = "argument"};
    const Json heap = json_put_object(root, "heap");
    json_put_string(heap, "place", places[device->heap]);
    json_put_count(heap, "size", device->heap_size);
  }
  const Json kernels = json_put_array(root, "kernels");
  EACH (entry, device->entries)
    if (entry->kind != ENTRY_FUNCTION)
      json_put_string(kernels, NULL, entry->name);
  Text text = {.arena = device->job->arena};
  const char *head = json_text(root);
  text_add(&text, head, (size_t)(strrchr(head, ']') + 1 - head));
  text_puts(&text, ",\n  \"sites\": [");
  text_reserve(&text, device->sites.count * SITE_ROOM);
  Table quoted = {0};
  EACH (site, device->sites) {
    text_puts(&text, site > device->sites.items ? "," : "");
    add_site(&text, &quoted, device->program, site);
  }
  text_puts(&text, "\n  ]\n}\n");
  return text_string(&text);
}
