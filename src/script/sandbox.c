#include "script/sandbox.h"

#include "script/chunk.h"

#include <lualib.h>

enum { HOOK_PERIOD = 1000, MOST_DEFINITIONS = 50000, MOST_MEGABYTES = 256, MOST_INSTRUCTIONS = 200000000 };

struct Sandbox {
  size_t memory, instructions, definitions;
  bool allocator_refused; /* and not the limit, the last time that memory was denied */
  const char *stopped;    /* why, or NULL */
  Place place;
};

static void *allocate(void *data, void *block, size_t old_size, size_t new_size) {
  const Script *script = data;
  struct Sandbox *sandbox = script->sandbox;
  const foible_allocator *allocator = &script->program->arena->heap->allocator;
  old_size = block ? old_size : 0;
  if (!block && !new_size)
    return NULL;
  if (new_size > old_size && sandbox->memory + new_size - old_size > (size_t)MOST_MEGABYTES << 20) {
    sandbox->allocator_refused = false;
    return NULL;
  }
  void *resized = allocator->resize(allocator->user, block, old_size, new_size);
  if (resized || !new_size)
    sandbox->memory += new_size - old_size;
  else
    sandbox->allocator_refused = true;
  return resized;
}

static void stop(lua_State *L, const char *why) {
  struct Sandbox *sandbox = state_of(L)->sandbox;
  if (!sandbox->stopped) {
    sandbox->stopped = why;
    sandbox->place = state_caller(L, NULL);
  }
  state_abandon(L);
}

static void count_instructions(lua_State *L, lua_Debug *event) {
  (void)event;
  const Script *script = state_of(L);
  script->sandbox->instructions += HOOK_PERIOD;
  if (script->options.cancel && atomic_load(script->options.cancel))
    stop(L, "the script was cancelled");
  if (script->sandbox->stopped || script->sandbox->instructions > MOST_INSTRUCTIONS)
    stop(L, "the script ran too many instructions");
}

void sandbox_count_definition(lua_State *L) {
  if (++state_of(L)->sandbox->definitions > MOST_DEFINITIONS)
    stop(L, "the script made too many definitions");
}

bool sandbox_stopped(const Script *script) { return script->sandbox->stopped; }

void sandbox_memory_failed(Script *script) {
  if (script->sandbox->allocator_refused)
    script->out_of_memory = true;
  else if (!script->sandbox->stopped)
    script->sandbox->stopped = "the script used too much memory";
}

bool sandbox_report(Script *script, Diags *diags) {
  const struct Sandbox *sandbox = script->sandbox;
  if (sandbox->stopped)
    diag_help(diags, diag_error(diags, "limit", sandbox->place, "%s", sandbox->stopped),
              "look for a loop that never ends");
  return sandbox->stopped;
}

void sandbox_begin(Script *script, const char *name) {
  struct Sandbox *sandbox = script->sandbox;
  sandbox->instructions = 0;
  sandbox->stopped = NULL;
  sandbox->place = (Place){name, 1, 1};
}

/* Wraps a function that catches errors, so that it does not catch a limit. */
static int call_and_pass_limits(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  Script *script = state_of(L);
  if (!lua_toboolean(L, 1) && lua_type(L, 2) == LUA_TSTRING && string_equal(lua_tostring(L, 2), "not enough memory"))
    sandbox_memory_failed(script);
  if (!script->out_of_memory && !sandbox_stopped(script))
    return lua_gettop(L);
  lua_settop(L, 0);
  return state_abandon(L);
}

/* load(text [, name [, mode [, env]]]) */
static int load_text(lua_State *L) {
  Script *script = state_of(L);
  Arena *arena = script->program->arena;
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  const char *name = luaL_optstring(L, 2, "load");
  const bool has_env = !lua_isnone(L, 4);
  sandbox_count_definition(L);
  name = arena_printf(arena, "(%.40s #%zu)", name + strspn(name, "=@"), script->sandbox->definitions);
  Place fault;
  if (!chunk_load(L, source_new(arena, name, (Bytes){arena_copy(arena, text, size), size}), &fault)) {
    luaL_pushfail(L);
    lua_insert(L, -2);
    return 2;
  }
  if (has_env) {
    lua_pushvalue(L, 4);
    lua_setupvalue(L, -2, 1);
  }
  return 1;
}

/* The library never prints, so what a script prints becomes a note. */
static int print_note(lua_State *L) {
  const int count = lua_gettop(L);
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (int i = 1; i <= count; i++) {
    luaL_addstring(&buffer, i > 1 ? "\t" : "");
    luaL_tolstring(L, i, NULL);
    luaL_addvalue(&buffer);
  }
  luaL_pushresult(&buffer);
  sandbox_count_definition(L);
  diag_add(state_of(L)->diags, FOIBLE_NOTE, "print", state_caller(L, NULL), "%s", lua_tostring(L, -1));
  return 0;
}

static const char *const withheld[] = {"io", "os", "debug", "package", "dofile", "loadfile", "collectgarbage", "warn"};

bool sandbox_withholds(const char *name) {
  for (size_t i = 0; i < COUNT(withheld); i++)
    if (string_equal(withheld[i], name))
      return true;
  return false;
}

void sandbox_open(lua_State *L) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},        {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_STRLIBNAME, luaopen_string}, {LUA_MATHLIBNAME, luaopen_math},
                                       {LUA_UTF8LIBNAME, luaopen_utf8},  {LUA_COLIBNAME, luaopen_coroutine}};
  for (size_t i = 0; i < COUNT(libraries); i++) {
    luaL_requiref(L, libraries[i].name, libraries[i].func, true);
    lua_pop(L, 1);
  }
  for (size_t i = 0; i < COUNT(withheld); i++) {
    lua_pushnil(L);
    lua_setglobal(L, withheld[i]);
  }
  static const char *const catchers[][2] = {{LUA_GNAME, "pcall"}, {LUA_GNAME, "xpcall"}, {LUA_COLIBNAME, "resume"}};
  for (size_t i = 0; i < COUNT(catchers); i++) {
    lua_getglobal(L, catchers[i][0]);
    lua_getfield(L, -1, catchers[i][1]);
    lua_pushcclosure(L, call_and_pass_limits, 1);
    lua_setfield(L, -2, catchers[i][1]);
    lua_pop(L, 1);
  }
  lua_register(L, "load", load_text);
  lua_register(L, "print", print_note);
  lua_sethook(L, count_instructions, LUA_MASKCOUNT, HOOK_PERIOD);
}

static void close_state(void *data) { lua_close(data); }

void sandbox_new(Script *script) {
  Arena *arena = script->program->arena;
  script->sandbox = NEW(arena, struct Sandbox);
  script->main = script->running = lua_newstate(allocate, script);
  if (!script->main)
    heap_fail(arena->heap);
  *(Script **)lua_getextraspace(script->main) = script;
  arena_defer(arena, close_state, script->main);
}
