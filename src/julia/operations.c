#include "julia/operations.h"

#include "base/embedded.h"

typedef struct {
  const char *name, *text;
  bool used;
} Paragraph;

static bool mentions(const char *code, const char *name) {
  for (const char *at = code; (at = strstr(at, name)); at++)
    if (at[strlen(name)] && strchr("( ,", at[strlen(name)]))
      return true;
  return false;
}

const char *operations_for(Arena *arena, const char *code) {
  VEC(Paragraph) paragraphs = {0};
  for (const char *at = strstr(embedded_find("julia/operations.jl")->content.data, "\n\n"); at;) {
    const char *start = at + strlen("\n\n");
    const char *name = strstr(start, "foible_");
    at = strstr(start, "\n\n");
    PUSH(arena, paragraphs,
         {arena_copy(arena, name, strcspn(name, "(")),
          arena_copy(arena, start, at ? (size_t)(at - start) + 1 : strlen(start)), false});
  }
  Strings unread = {0};
  PUSH(arena, unread, code);
  for (size_t i = 0; i < unread.count; i++)
    EACH (paragraph, paragraphs)
      if (!paragraph->used && mentions(unread.items[i], paragraph->name)) {
        paragraph->used = true;
        PUSH(arena, unread, paragraph->text);
      }
  Text text = {.arena = arena};
  EACH (paragraph, paragraphs)
    if (paragraph->used)
      text_printf(&text, "%s\n", paragraph->text);
  return text_string(&text);
}
