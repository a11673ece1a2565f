#include "base/diag.h"

enum { MOST_CHOICES_LISTED = 24 };

static Place copy_place(Arena *arena, Place place) {
  place.file = arena_strdup(arena, place.file);
  return place;
}

static Diagnostic *add(Diags *diags, foible_severity severity, const char *code, Place place, const char *message) {
  Arena *arena = diags->arena;
  Diagnostic *diagnostic = NEW(arena, Diagnostic);
  *diagnostic = (Diagnostic){
      .severity = severity, .code = arena_strdup(arena, code), .message = message, .place = copy_place(arena, place)};
  const char *key =
      arena_printf(arena, "%d:%s:%d:%d:%s", severity, place.file ? place.file : "", place.line, place.column, message);
  if (!table_get(&diags->seen, key)) {
    table_put(arena, &diags->seen, key, diagnostic);
    PUSH(arena, diags->list, diagnostic);
  }
  diags->errors += severity == FOIBLE_ERROR;
  return diagnostic;
}

/* Declares `name` as the text that the variadic arguments after `format` spell. */
#define FORMATTED(name)                                                                                                \
  va_list args;                                                                                                        \
  va_start(args, format);                                                                                              \
  const char *const name = arena_vprintf(diags->arena, format, args);                                                  \
  va_end(args)

Diagnostic *diag_add(Diags *diags, foible_severity severity, const char *code, Place place, const char *format, ...) {
  FORMATTED(message);
  return add(diags, severity, code, place, message);
}

Diagnostic *diag_misuse(Diags *diags, const char *code, const char *file, const char *format, ...) {
  FORMATTED(message);
  diags->misused = true;
  return add(diags, FOIBLE_ERROR, code, (Place){.file = file}, message);
}

void diag_note(Diags *diags, Diagnostic *diagnostic, Place place, const char *format, ...) {
  FORMATTED(message);
  const size_t count = diagnostic->note_count;
  const foible_note *last = count ? &diagnostic->notes[count - 1] : NULL;
  if (last && last->place.line == place.line && last->place.column == place.column &&
      string_equal(last->place.file, place.file) && string_equal(last->message, message))
    return; /* a recursion */
  foible_note *notes = NEW_ARRAY(diags->arena, foible_note, count + 1);
  if (last)
    memcpy(notes, diagnostic->notes, count * sizeof *notes);
  notes[count] = (foible_note){message, copy_place(diags->arena, place)};
  diagnostic->notes = notes;
  diagnostic->note_count++;
}

void diag_notes(Diags *diags, Diagnostic *diagnostic, Notes notes) {
  EACH (note, notes)
    diag_note(diags, diagnostic, note->place, "%s", note->message);
}

void diag_help(Diags *diags, Diagnostic *diagnostic, const char *format, ...) {
  FORMATTED(help);
  diagnostic->help = help;
}

void diag_suggest(Diags *diags, Diagnostic *diagnostic, const char *word, Strings candidates) {
  const char *nearest = strings_nearest(candidates, word);
  if (nearest)
    diag_help(diags, diagnostic, "did you mean `%s`?", nearest);
  else if (candidates.count && candidates.count <= MOST_CHOICES_LISTED)
    diag_help(diags, diagnostic, "choose from %s", strings_join(diags->arena, candidates, ", "));
}

void place_put(Text *wire, Place place) {
  wire_put_string(wire, place.file);
  wire_put(wire, (uint64_t)place.line);
  wire_put(wire, (uint64_t)place.column);
}

Place place_get(WireReader *reader) {
  Place place = {.file = wire_get_string(reader)};
  place.line = (int)wire_get(reader);
  place.column = (int)wire_get(reader);
  return place;
}

void diag_put(Text *wire, const Diagnostic *diagnostic) {
  wire_put(wire, diagnostic->severity);
  wire_put_string(wire, diagnostic->code);
  wire_put_string(wire, diagnostic->message);
  place_put(wire, diagnostic->place);
  wire_put_string(wire, diagnostic->detail);
  wire_put_string(wire, diagnostic->help);
  for (size_t i = 0; i < diagnostic->note_count; i++) {
    wire_put_string(wire, diagnostic->notes[i].message);
    place_put(wire, diagnostic->notes[i].place);
  }
  wire_put_string(wire, NULL);
}

void diag_get(WireReader *reader, Diags *diags) {
  Diagnostic read = {.severity = (foible_severity)wire_get(reader)};
  read.code = wire_get_string(reader);
  read.message = wire_get_string(reader);
  read.place = place_get(reader);
  read.detail = wire_get_string(reader);
  read.help = wire_get_string(reader);
  Notes notes = {0};
  for (const char *message = wire_get_string(reader); message; message = wire_get_string(reader))
    PUSH(reader->arena, notes, {message, place_get(reader)});
  read.notes = notes.items;
  read.note_count = notes.count;
  if (!reader->damaged)
    diag_copy(diags, &read);
}

void diag_copy(Diags *diags, const Diagnostic *diagnostic) {
  Arena *arena = diags->arena;
  Diagnostic *copy =
      add(diags, diagnostic->severity, diagnostic->code, diagnostic->place, arena_strdup(arena, diagnostic->message));
  copy->detail = arena_strdup(arena, diagnostic->detail);
  copy->help = arena_strdup(arena, diagnostic->help);
  for (size_t i = 0; i < diagnostic->note_count; i++)
    diag_note(diags, copy, diagnostic->notes[i].place, "%s", diagnostic->notes[i].message);
}
