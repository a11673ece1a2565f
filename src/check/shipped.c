/* quirks/verdicts.txt has a line for each claim, with tabs between its fields:
 *
 *   key   proved   name   method
 *   key   proved   name   method   slow
 *   key   tested   name   method   inputs   reason
 *
 * The key names the code of both sides, so a line can only ever speak for the claim that it was written for. What is
 * not understood here counts as absent, and is then decided as any other claim is. */
#include "check/shipped.h"

#include "base/embedded.h"

#include <stdlib.h>

#define HEADER "foible-verdicts 1\n"

enum { FIELD_KEY, FIELD_VERDICT, FIELD_NAME, FIELD_METHOD, FIELD_INPUTS, FIELD_REASON };

static Strings fields_of(Arena *arena, const char *line) {
  Strings fields = {0};
  for (bool more = true; more;) {
    const size_t length = strcspn(line, "\t\n");
    PUSH(arena, fields, arena_copy(arena, line, length));
    more = line[length] == '\t';
    line += length + more;
  }
  return fields;
}

const Verdict *shipped_find(Arena *arena, const char *text, const char *key) {
  const char *line = string_starts(text, HEADER) ? strstr(text, arena_printf(arena, "\n%s\t", key)) : NULL;
  if (!line)
    return NULL;
  const Strings fields = fields_of(arena, line + 1);
  const bool is_slow = fields.count == FIELD_METHOD + 2 && string_equal(fields.items[FIELD_METHOD + 1], "slow");
  const bool proved =
      (fields.count == FIELD_METHOD + 1 || is_slow) && string_equal(fields.items[FIELD_VERDICT], "proved");
  const bool tested = fields.count == FIELD_REASON + 1 && string_equal(fields.items[FIELD_VERDICT], "tested");
  if (!proved && !tested)
    return NULL;
  Verdict *verdict = NEW(arena, Verdict);
  *verdict = (Verdict){.kind = proved ? VERDICT_PROVED : VERDICT_TESTED,
                       .method = fields.items[FIELD_METHOD],
                       .reason = tested ? fields.items[FIELD_REASON] : NULL,
                       .inputs = tested ? strtoull(fields.items[FIELD_INPUTS], NULL, 10) : 0,
                       .is_slow = is_slow,
                       .cached = true};
  return verdict;
}

const Verdict *shipped_verdict(Arena *arena, const char *key) {
  const EmbeddedFile *file = embedded_find("quirks/verdicts.txt");
  return file ? shipped_find(arena, file->content.data, key) : NULL;
}
