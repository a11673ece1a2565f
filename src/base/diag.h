/* Diagnostics as data. They are rendered by the API, not where they arise. */
#ifndef FOIBLE_BASE_DIAG_H
#define FOIBLE_BASE_DIAG_H

#include "base/table.h"
#include "base/wire.h"

typedef foible_place Place;
typedef foible_diagnostic Diagnostic;
typedef VEC(foible_note) Notes;

/* Start with `Diags diags = {.arena = arena}`. */
typedef struct {
  Arena *arena;
  VEC(Diagnostic *) list;
  Table seen;
  size_t errors; /* counts repeats too, so a stage has failed if this grew */
  bool misused;  /* one of the errors is the caller's: wrong usage, an unreadable file, a missing driver */
} Diags;

/* A repeat of an earlier diagnostic, as a generic loop makes them, is dropped; it can still be given notes. */
Diagnostic *diag_add(Diags *diags, foible_severity severity, const char *code, Place place, const char *format, ...)
    PRINTF_LIKE(5, 6);
#define diag_error(diags, ...) diag_add(diags, FOIBLE_ERROR, __VA_ARGS__)
#define diag_warning(diags, ...) diag_add(diags, FOIBLE_WARNING, __VA_ARGS__)
/* An error that makes the status FOIBLE_USAGE. `file` may be NULL. */
Diagnostic *diag_misuse(Diags *diags, const char *code, const char *file, const char *format, ...) PRINTF_LIKE(4, 5);

void diag_note(Diags *diags, Diagnostic *diagnostic, Place place, const char *format, ...) PRINTF_LIKE(4, 5);
void diag_notes(Diags *diags, Diagnostic *diagnostic, Notes notes);
void diag_help(Diags *diags, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3, 4);
/* Helps with the nearest candidate or, if none is near, with all of them. */
void diag_suggest(Diags *diags, Diagnostic *diagnostic, const char *word, Strings candidates);

void diag_copy(Diags *diags, const Diagnostic *diagnostic);
void diag_put(Text *wire, const Diagnostic *diagnostic);
void diag_get(WireReader *reader, Diags *diags);
void place_put(Text *wire, Place place);
Place place_get(WireReader *reader);

#endif
