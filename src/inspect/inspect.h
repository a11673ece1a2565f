/* Answers to a maintainer's questions about a quirk, as text for people. Each asks the stage that does the real work,
 * so what is shown is what `check`, `lower` and `apply` would do. A topic is one file. */
#ifndef FOIBLE_INSPECT_INSPECT_H
#define FOIBLE_INSPECT_INSPECT_H

#include "check/plan.h"

typedef struct {
  Job *job;
  const Program *program;
  const CheckOptions *checking;
  const foible_inspect_options *options;
  Strings args;
  Selections selections; /* of the back end that was asked for, or of all */
  /* The answer: */
  Text text;
  Verdicts verdicts;
  Bytes output;
  bool finding; /* the text tells of an error */
} Inspection;

void inspect_list(Inspection *inspection);
void inspect_why(Inspection *inspection);
void inspect_explain(Inspection *inspection);
void inspect_call(Inspection *inspection);
void inspect_trace(Inspection *inspection);
void inspect_plot(Inspection *inspection);
void inspect_ir(Inspection *inspection);
void inspect_asm(Inspection *inspection);
void inspect_descend(Inspection *inspection);

/* subject.c */
Strings inspect_quirk_names(const Program *program, Arena *arena);
/* These quirks, and the user's others whose bodies reach one of them, in the order of definition. */
Quirks inspect_with_callers(Job *job, const Program *program, Quirks quirks);
/* The definitions that the name in the options stands for: the user's if there are any, else the library's. */
Quirks inspect_matches(const Inspection *inspection);
/* The same, but reports that there are none. */
Quirks inspect_named(Inspection *inspection);
/* What is in force for those, each on one back end that supports it: if `refuted`, one where its claim fails, should
 * there be one. Reports that there is nothing. */
Checks inspect_subjects(Inspection *inspection, bool refuted);
/* "override", "overlay" or "device function". */
const char *inspect_kind(const Quirk *quirk);
const char *inspect_signature(const Quirk *quirk);
/* "div (f32, f32) -> f32 on cuda" */
const char *inspect_title(Arena *arena, const Check *check);
/* "FILE:LINE" of the outermost call that made the definition. */
const char *inspect_origin(Arena *arena, const Quirk *quirk);

/* columns.c */
typedef VEC(Strings) Rows;
#define ROW(arena, rows, ...) PUSH(arena, rows, strings_copy(arena, (const char *const[]){__VA_ARGS__, NULL}))
/* Aligns the cells, each line after `indent`. The last cell of a row does not widen its column. */
void inspect_columns(Text *text, const char *indent, Rows rows);

#endif
