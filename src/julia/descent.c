#include "julia/descent.h"

#include "base/json.h"

#include <stdlib.h>

enum { WIDEST_CALL = 56, INDENT = 2 };

static int depth_of(const Message *row) { return (int)strtol(helper_string(row, "depth"), NULL, 10); }

static const char *side_of(Arena *arena, const Message *row, const char *side) {
  const bool folds = helper_truth(row, arena_printf(arena, "%s_folds", side));
  return arena_printf(arena, "%s%s", helper_string(row, side), folds ? " folded" : "");
}

static void put_rows(Text *text, const Message *descent) {
  Arena *arena = text->arena;
  int widths[] = {(int)strlen("call"), (int)strlen("on the host")};
  const Message *row = NULL;
  for (size_t i = 0; (row = helper_item(descent, "rows", i)); i++) {
    const int call = INDENT * depth_of(row) + (int)strlen(helper_string(row, "call")),
              host = (int)strlen(side_of(arena, row, "host"));
    widths[0] = call > widths[0] && call <= WIDEST_CALL ? call : widths[0];
    widths[1] = host > widths[1] ? host : widths[1];
  }
  text_printf(text, "%-*s  %-*s  on the device\n", widths[0], "call", widths[1], "on the host");
  for (size_t i = 0; (row = helper_item(descent, "rows", i)); i++) {
    const char *call = arena_printf(arena, "%*s%s", INDENT * depth_of(row), "", helper_string(row, "call"));
    text_printf(text, "%-*s  %-*s  %s", widths[0], call, widths[1], side_of(arena, row, "host"),
                side_of(arena, row, "device"));
    if (helper_string(row, "overlay"))
      text_printf(text, "  %s overlay, line %d", helper_string(row, "overlay"), helper_place(row).line);
    text_puts(text, "\n");
  }
}

static void put_cause(Text *text, const JuliaOverlay *cause) {
  const Message *message = cause->message;
  const JuliaTrial *trial = trial_weakest(cause);
  text_printf(text, "\n%s:%d: the overlay `%s%s` costs the fold of `%s`\n  %s\n", helper_place(message).file,
              helper_place(message).line, helper_string(message, "name"), helper_string(message, "signature"),
              helper_string(message, "costs"), trial_finding(text->arena, trial));
  for (const char *line = trial->verdict.counterexample ? trial->verdict.counterexample->detail : ""; *line;) {
    const int length = (int)strcspn(line, "\n");
    text_printf(text, "    %.*s\n", length, line);
    line += length + (line[length] == '\n');
  }
  const char *condition = trial_differs(trial)                    ? "make the methods agree, and then "
                          : trial->verdict.kind == VERDICT_PROVED ? ""
                                                                  : "if you know that it is consistent, ";
  text_printf(text, "  help: %s%s\n", condition, helper_string(message, "change"));
}

const char *descent_text(Arena *arena, const Message *descent, const JuliaOverlay *causes, size_t count) {
  static const char *const outcomes[2][2] = {{"folds on neither side", "folds only on the device"},
                                             {"folds on the host, but not on the device", "folds on both sides"}};
  Text text = {.arena = arena};
  text_printf(&text, "`%s` %s\n\n", helper_string(descent, "call"),
              outcomes[helper_truth(descent, "host_folds")][helper_truth(descent, "device_folds")]);
  put_rows(&text, descent);
  for (size_t i = 0; i < count; i++)
    put_cause(&text, &causes[i]);
  return text_string(&text);
}

static void put_folds(Json object, const Message *message) {
  json_put_verbatim(object, "host_folds", helper_truth(message, "host_folds") ? "true" : "false");
  json_put_verbatim(object, "device_folds", helper_truth(message, "device_folds") ? "true" : "false");
}

const char *descent_json(Arena *arena, const Message *descent, const JuliaOverlay *causes, size_t count) {
  const Json root = json_root(arena);
  put_folds(root, descent);
  const Json listed = json_put_array(root, "causes");
  for (size_t i = 0; i < count; i++) {
    const Json cause = json_put_object(listed, NULL);
    json_put_string(cause, "name", helper_string(causes[i].message, "name"));
    json_put_string(cause, "file", helper_place(causes[i].message).file);
    json_put_integer(cause, "line", helper_place(causes[i].message).line);
    json_put_string(cause, "verdict", trial_verdict_word(trial_weakest(&causes[i])));
    json_put_string(cause, "change", helper_string(causes[i].message, "change"));
  }
  const Json calls = json_put_array(root, "calls");
  const Message *row = NULL;
  for (size_t i = 0; (row = helper_item(descent, "rows", i)); i++) {
    const Json call = json_put_object(calls, NULL);
    json_put_integer(call, "depth", depth_of(row));
    for (const char *const *key = (const char *[]){"call", "host", "device", "overlay", NULL}; *key; key++)
      json_put_string(call, *key, helper_string(row, *key));
    put_folds(call, row);
  }
  return json_text(root);
}
