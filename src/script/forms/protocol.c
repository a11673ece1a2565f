/* q.protocol. */
#include "script/program/protocol.h"

#include "script/forms/handle.h"
#include "script/forms/target.h"

#include <inttypes.h>
#include <stdlib.h>

/* path = [name] {"." name | "[" index "]"}. NULL if it leads nowhere. */
static const Type *follow(Arena *arena, const Type *type, const char *path, size_t *offset) {
  while (type && *path) {
    if (*path == '[') {
      char *end = NULL;
      const size_t index = strtoul(path + 1, &end, 10);
      if (type->kind != TYPE_ARRAY || end == path + 1 || *end != ']' || index >= type->length)
        return NULL;
      type = type->element;
      *offset += index * type->size;
      path = end + 1;
      continue;
    }
    path += *path == '.';
    const size_t length = strcspn(path, ".[");
    const Field *field = type->kind == TYPE_STRUCT ? type_field(type, arena_copy(arena, path, length)) : NULL;
    type = field ? field->type : NULL;
    *offset += field ? field->offset : 0;
    path += length;
  }
  return type;
}

static ProtocolPart part_of(PartName name, const Type *type, size_t offset) {
  ProtocolPart part = {.offset = offset, .size = type->size};
  if (name != PART_TYPE && name != PART_REASON)
    part.kind = type->kind == TYPE_INT && type->bits <= 64 ? PART_NUMBER : PART_ABSENT;
  else if (type->kind == TYPE_ARRAY)
    part.kind = type->element->kind == TYPE_INT && type->element->bits == 8 ? PART_TEXT : PART_ABSENT;
  else
    part.kind = type->kind == TYPE_CSTRING ? PART_POINTER : PART_ABSENT;
  part.bits = part.kind == PART_NUMBER ? type->bits : 0;
  return part;
}

static ProtocolPart locate(Form *form, const Protocol *protocol, PartName name, const char *path) {
  const char *key = protocol_part_names[name];
  size_t offset = 0;
  const Type *type = follow(form->diags->arena, protocol->layout, path, &offset);
  const ProtocolPart part = type ? part_of(name, type, offset) : (ProtocolPart){0};
  if (!type)
    diag_help(form->diags, form_error(form, "unknown-field", "read", "the layout has no `%s` to hold `%s`", path, key),
              "name a field of `layout`, as in \"status\" or \"thread[0]\"");
  else if (!part.kind)
    diag_help(form->diags, form_error(form, "type", "read", "`%s` cannot be read from %s", key, type->name), "%s",
              name == PART_TYPE || name == PART_REASON ? "text is a q.cstring or a q.array of q.u8"
                                                       : "a number is an integer of up to 64 bits");
  return part;
}

/* The table on top of the stack: { field = PATH, shift = N, bits = N, from = N }. */
static ProtocolPart read_bit_field(Form *read, const Protocol *protocol, PartName name) {
  Form form = *read;
  form.table = lua_gettop(form.L);
  form_check_fields(&form, (const char *[]){"field", "shift", "bits", "from", NULL});
  ProtocolPart part = locate(&form, protocol, name, form_string(&form, "field", ""));
  if (part.kind == PART_NUMBER) {
    part.shift = (unsigned)form_integer(&form, "shift", 0, part.bits - 1, 0);
    part.bits = (unsigned)form_integer(&form, "bits", 1, part.bits - part.shift, part.bits - part.shift);
    part.from = (unsigned)form_integer(&form, "from", 0, 1, 0);
  }
  read->failed |= form.failed;
  return part;
}

static void read_table(Form *form, Protocol *protocol) {
  lua_State *L = form->L;
  Form read = *form;
  read.table = lua_gettop(L);
  form_check_fields(&read, protocol_part_names);
  for (PartName name = 0; name < PART_COUNT; name++) {
    if (!form_push(&read, protocol_part_names[name]))
      continue;
    if (lua_istable(L, -1))
      protocol->parts[name] = read_bit_field(&read, protocol, name);
    else if (lua_type(L, -1) == LUA_TSTRING)
      protocol->parts[name] = locate(&read, protocol, name, lua_tostring(L, -1));
    else
      form_wrong(&read, protocol_part_names[name],
                 "a field's name, or { field = NAME, shift = N, bits = N, from = N }");
    lua_pop(L, 1);
  }
  form->failed |= read.failed;
}

static void read_by_names(Protocol *protocol) {
  for (PartName name = 0; name < PART_COUNT && protocol->layout && protocol->layout->kind == TYPE_STRUCT; name++) {
    const Field *field = type_field(protocol->layout, protocol_part_names[name]);
    if (field)
      protocol->parts[name] = part_of(name, field->type, field->offset);
  }
}

static void check_line(Form *form, const char *prints) {
  if (!protocol_can_print(prints))
    diag_help(form->diags, form_error(form, "type", "prints", "`%s` is not a line that a protocol can print", prints),
              "write text with {type}, {reason}, {site}, {code}, {file}, {line} and at most one {thread} in it");
}

static void check_codes(Form *form, const Protocol *protocol) {
  int64_t largest = protocol->unknown;
  EACH (code, protocol->codes)
    largest = code->code > largest ? code->code : largest;
  if (largest >= 0 && !protocol_fits(&protocol->parts[PART_CODE], (uint64_t)largest))
    diag_help(form->diags,
              form_error(form, "type", "codes", "the code %" PRId64 " does not fit in %u bits", largest,
                         protocol->parts[PART_CODE].bits),
              "give smaller codes, or a wider `code` in `read`");
}

static void read_parts(Form *form, Protocol *protocol) {
  if (form_push(form, "read")) {
    if (!lua_istable(form->L, -1))
      form_wrong(form, "read", "a table such as { thrown = \"status\", code = \"kind\" }");
    else if (!form->failed)
      read_table(form, protocol);
    lua_pop(form->L, 1);
  } else {
    read_by_names(protocol);
  }
  check_codes(form, protocol);
  protocol->prints = form_string(form, "prints", NULL);
  if (protocol->prints)
    check_line(form, protocol->prints);
}

static void read_codes(Form *form, Protocol *protocol) {
  Form codes;
  if (!form_open_table(form, "codes", "a table such as { BoundsError = 2 }", &codes))
    return;
  const Strings types = state_keys(form->L, codes.table, form->program->arena);
  EACH (type, types) {
    if (!program_exception(form->program, *type))
      diag_help(form->diags, form_error(&codes, "unknown-exception", *type, "there is no exception type `%s`", *type),
                "declare it first, with q.exception(\"%s\")", *type);
    PUSH(form->program->arena, protocol->codes, {*type, form_integer(&codes, *type, 0, UINT32_MAX, 0)});
  }
  form_close_table(form, &codes);
}

static const Type *read_layout(Form *form) {
  if (!form_push(form, "layout"))
    return NULL;
  const Type *layout = handle_target(form->L, -1, HANDLE_TYPE);
  if (!layout || !layout->size) {
    form_wrong(form, "layout", "the type of the mailbox, such as q.u64 or a q.struct");
    layout = NULL;
  }
  lua_pop(form->L, 1);
  return layout;
}

int protocol_define(lua_State *L) {
  static const char *const fields[] = {"layout", "report", "narrow_report", "codes", "unknown", "read", "prints", NULL};
  Form form;
  if (!form_open(&form, L, "a protocol"))
    return handle_push_poison(L);
  form_check_fields(&form, fields);
  TypePool *types = &form.program->types;
  Protocol *protocol = NEW(form.program->arena, Protocol);
  *protocol = (Protocol){.name = form.name, .place = form.place, .layout = read_layout(&form)};
  protocol->unknown = form_integer(&form, "unknown", 0, UINT32_MAX, -1);
  read_codes(&form, protocol);
  read_parts(&form, protocol);
  const Type *truth = &type_bool;
  const Types results = {&truth, protocol->prints != NULL, 1};
  const Type *params[] = {type_pointer(types, protocol->layout ? protocol->layout : &type_u8, SPACE_GLOBAL), &type_u32,
                          &type_u32, &type_cstring, &type_cstring};
  const Signature *signature = type_signature(types, (Types){params, COUNT(params), 0}, results);
  if (form_push(&form, "narrow_report"))
    protocol->narrow_report = form_pop_impl(&form, "narrow_report", 0, signature);
  if (form_push(&form, "report"))
    protocol->report = form_pop_impl(&form, "report", 0, signature);
  else if (!form.failed)
    diag_help(form.diags, form_error(&form, "type", NULL, "protocol `%s` has no `report`", form.name),
              "give report = function(mailbox, site, code, type, reason) ... end");
  if (!form.failed) {
    form_compile(&form, protocol->report);
    form_compile(&form, protocol->narrow_report);
    PUSH(form.program->arena, form.program->protocols, protocol);
  }
  lua_settop(L, 1);
  return 1;
}
