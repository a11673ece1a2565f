#include "julia/accept.h"

#include "base/file.h"
#include "base/json_value.h"
#include "script/program/source.h"

enum { LARGEST_SOURCE = 64 << 20 };
static const char MARK[] = "# foible: accept";

/* Lines move with every edit, and the folder with every checkout. Failures to load differ only in their detail. */
static const char *key_of(Arena *arena, const char *code, const char *file, const char *message, const char *detail) {
  file = !file ? "" : strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
  detail = detail && string_equal(code, "script") ? detail : "";
  return arena_printf(arena, "%s\n%s\n%s\n%.*s", code, file, message, (int)strcspn(detail, "\n"), detail);
}

Table accept_read_baseline(Job *job, const char *path) {
  Arena *arena = job->arena;
  Table keys = {0};
  Bytes text;
  if (!path || !job_read(job, arena, path, &text))
    return keys;
  const JsonValue *list = json_value_member(json_value_parse(arena, text), "diagnostics", JSON_VALUE_ARRAY);
  if (!list)
    diag_misuse(job->diags, "usage", path, "this is not a report that can serve as a baseline")->help =
        "write one with `foible audit ... --json`";
  for (const JsonValue *item = list ? list->first : NULL; item; item = item->next) {
    const char *code = json_value_string(arena, item, "code"), *message = json_value_string(arena, item, "message");
    if (code && message)
      table_put(arena, &keys,
                key_of(arena, code, json_value_string(arena, item, "file"), message,
                       json_value_string(arena, item, "detail")),
                job);
  }
  return keys;
}

/* The comment names the code that it accepts, and may go on with a reason. */
static bool line_accepts(Arena *arena, const Source *source, int number, const char *code, bool must_be_alone) {
  const Bytes bytes = source_line(source, number);
  const char *line = arena_copy(arena, bytes.data, bytes.size);
  const char *comment = strstr(line, MARK);
  if (!comment || (must_be_alone && line + strspn(line, " \t") != comment))
    return false;
  const char *word = comment + strlen(MARK);
  word += strspn(word, " \t");
  return string_equal(arena_copy(arena, word, strcspn(word, " ,:;\t\r\n")), code);
}

static bool comment_accepts(Arena *arena, const Diagnostic *finding) {
  Bytes text;
  if (!finding->place.file || finding->place.line < 1 || file_read(arena, finding->place.file, LARGEST_SOURCE, &text))
    return false;
  const Source *source = source_new(arena, finding->place.file, text);
  return line_accepts(arena, source, finding->place.line, finding->code, false) ||
         (finding->place.line > 1 && line_accepts(arena, source, finding->place.line - 1, finding->code, true));
}

void accept_findings(Job *job, const Diags *findings, const Table *baseline) {
  job->diags->misused |= findings->misused;
  EACH (each, findings->list) {
    Diagnostic finding = **each;
    /* One without a file says that the audit itself has failed. */
    const bool may_be = finding.severity != FOIBLE_NOTE && finding.place.file && !string_equal(finding.code, "usage");
    const bool is_listed = may_be && table_get(baseline, key_of(job->arena, finding.code, finding.place.file,
                                                                finding.message, finding.detail));
    if (is_listed || (may_be && comment_accepts(job->arena, &finding))) {
      finding.severity = FOIBLE_NOTE;
      finding.help = is_listed ? "the baseline accepts this" : "its comment accepts this";
    }
    diag_copy(job->diags, &finding);
  }
}
