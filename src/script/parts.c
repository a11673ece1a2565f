#include "script/parts.h"

static Strings read_words(lua_State *L, const char *field) {
  Arena *arena = state_of(L)->program->arena;
  Strings words = {0};
  const char *text = lua_getfield(L, -1, field) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  while (*(text += strspn(text, " \n"))) {
    const size_t length = strcspn(text, " \n");
    PUSH(arena, words, arena_copy(arena, text, length));
    text += length;
  }
  lua_pop(L, 1);
  return words;
}

static bool read_flag(lua_State *L, const char *field) {
  lua_getfield(L, -1, field);
  const bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

void parts_read(lua_State *L) {
  Program *program = state_of(L)->program;
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TTABLE; i++, lua_pop(L, 1)) {
    const LibraryPart part = {.files = read_words(L, "files"),
                              .symbols = read_words(L, "symbols"),
                              .types = read_words(L, "types"),
                              .completes = read_words(L, "completes"),
                              .is_late = read_flag(L, "late"),
                              .calls = read_words(L, "calls"),
                              .yields = read_words(L, "yields")};
    PUSH(program->arena, program->parts, arena_copy(program->arena, &part, sizeof part));
  }
}

bool parts_are_beside(const Program *program, const char *path) {
  const size_t folder = (size_t)(strrchr(path, '/') + 1 - path);
  EACH (part, program->parts)
    EACH (file, (*part)->files)
      if (strncmp(*file, path, folder) == 0 && !strchr(*file + folder, '/'))
        return true;
  return false;
}
