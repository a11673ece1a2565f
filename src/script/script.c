/* Loading: the `foible` module and the library at the start, then the user's scripts, each of which may `require`. */
#include "script/script.h"

#include "base/embedded.h"
#include "base/file.h"
#include "script/forms/constructors.h"
#include "script/forms/define.h"
#include "script/forms/handle.h"
#include "script/parts.h"
#include "script/sandbox/chunk.h"
#include "script/sandbox/sandbox.h"

#include <errno.h>

#define LARGEST_SCRIPT ((size_t)64 << 20)
#define PARTS_FILE "quirks/parts.lua"
#define MODULES "foible.modules" /* in the registry: what `require` gave, by file */

static const char *foreign_encoding(Bytes text) {
  const char *at = text.data;
  if (string_starts(at, LUA_SIGNATURE))
    return "compiled Lua";
  if (text.size >= 4 && (memcmp(at, "\xff\xfe\0\0", 4) == 0 || memcmp(at, "\0\0\xfe\xff", 4) == 0))
    return "UTF-32";
  const bool unmarked = text.size >= 4 && !at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1];
  return string_starts(at, "\xff\xfe") || string_starts(at, "\xfe\xff") || unmarked ? "UTF-16" : NULL;
}

/* Pushes the script's function, or reports why there is none and ends the load. */
static void push_script(lua_State *L, const char *name, Bytes text, bool is_machinery) {
  Script *script = state_of(L);
  Diags *diags = script->diags;
  const char *encoding = foreign_encoding(text);
  if (encoding) {
    diag_help(diags, diag_error(diags, "syntax", (Place){name, 1, 1}, "this file is %s", encoding),
              "save the script as UTF-8 text");
    state_abandon(L);
  }
  Source *source = source_new(script->program->arena, name, text);
  source->is_file = true;
  source->is_machinery = is_machinery;
  state_push_source(L, source);
}

/* What a module is kept under, so that a file runs once however its path is spelled. */
static const char *key_of(lua_State *L, const char *file) {
  const char *identity = table_get(&state_of(L)->identities, file);
  return identity ? identity : file;
}

/* Pushes what the module gave, if it has been loaded. */
static bool push_loaded(lua_State *L, const char *file) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, MODULES);
  lua_pushstring(L, key_of(L, file));
  const int type = lua_rawget(L, -2);
  lua_remove(L, -2);
  if (type == LUA_TLIGHTUSERDATA)
    luaL_error(L, "%s requires itself, or failed when it was first required", file);
  if (type == LUA_TNIL)
    lua_pop(L, 1);
  return type != LUA_TNIL;
}

/* Runs the module, and pushes what it gave. */
static void push_module(lua_State *L, const char *file, Bytes text, bool is_machinery) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, MODULES);
  lua_pushstring(L, key_of(L, file));
  lua_pushlightuserdata(L, NULL);
  lua_rawset(L, -3);
  push_script(L, file, text, is_machinery);
  lua_call(L, 0, 1);
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    lua_pushboolean(L, true);
  }
  lua_pushstring(L, key_of(L, file));
  lua_pushvalue(L, -2);
  lua_rawset(L, -4);
  lua_remove(L, -2);
}

static void push_embedded(lua_State *L, const EmbeddedFile *file) {
  const char *name = arena_printf(state_of(L)->program->arena, SOURCE_LIBRARY_PREFIX "%s", file->path);
  if (!push_loaded(L, name))
    push_module(L, name, file->content, string_starts(file->path, "lua/"));
}

static int run_part_files(lua_State *L) {
  const Script *script = state_of(L);
  for (const EmbeddedFile *file = embedded_files; file->path; file++)
    if (strings_contain(script->part->files, file->path)) {
      lua_settop(L, 0);
      push_embedded(L, file);
    }
  return 0;
}

/* What it defines is the library's, whoever asks for it. */
static void run_part(lua_State *L, void *data) {
  LibraryPart *part = data;
  Script *script = state_of(L);
  if (part->is_loaded)
    return;
  const Layer layer = script->layer;
  const LibraryPart *outer = script->part;
  part->is_loaded = true;
  script->layer = LAYER_LIBRARY;
  script->part = part;
  lua_pushcfunction(L, run_part_files);
  const int status = lua_pcall(L, 0, 0, 0);
  script->layer = layer;
  script->part = outer;
  if (status != LUA_OK)
    lua_error(L);
}

static void push_required(lua_State *L, const EmbeddedFile *file) {
  const Script *script = state_of(L);
  EACH (part, script->program->parts)
    if (strings_contain((*part)->files, file->path) ||
        (script->layer == LAYER_USER && strings_contain((*part)->completes, file->path)))
      run_part(L, *part);
  push_embedded(L, file);
}

/* Of a file that has been read. */
static void remember(Script *script, const char *path) {
  Arena *arena = script->program->arena;
  if (!table_get(&script->identities, path))
    PUSH(arena, script->dependencies, arena_strdup(arena, path));
  table_put(arena, &script->identities, path, (void *)file_identity(arena, path));
}

/* Pushes the module in this file, if there is such a file. */
static bool push_file(lua_State *L, const char *folder, const char *name) {
  Script *script = state_of(L);
  const char *path = lua_pushfstring(L, "%s%s", folder, name);
  if (push_loaded(L, path))
    return true;
  const char *objection = sandbox_forbids(script, path);
  script->met_obstacle |= objection != NULL;
  if (objection)
    luaL_error(L, "the sandbox does not read %s: %s", path, objection);
  Bytes text = {0};
  const int error = file_read(script->program->arena, path, LARGEST_SCRIPT, &text);
  PUSH(script->program->arena, script->inputs, {arena_strdup(script->program->arena, path), text});
  if (error == ENOENT || error == ENOTDIR)
    return false;
  script->met_obstacle |= error != 0;
  if (error)
    luaL_error(L, "cannot read %s: %s", path, file_error(script->program->arena, error));
  remember(script, path);
  if (push_loaded(L, path))
    return true;
  table_put(script->program->arena, &script->short_names, path, arena_strdup(script->program->arena, name));
  push_module(L, path, text, false);
  return true;
}

static const EmbeddedFile *find_embedded(lua_State *L, const char *stem) {
  static const char *const patterns[] = {"lua/%s.lua", "lua/%s/init.lua", "%s.lua"};
  const EmbeddedFile *file = NULL;
  for (size_t i = 0; i < COUNT(patterns) && !file; i++) {
    file = embedded_find(lua_pushfstring(L, patterns[i], stem));
    lua_pop(L, 1);
  }
  return file;
}

/* The library's modules come first, so that no file can stand in for one. Dots become slashes, so no name leads up
 * out of a folder. */
static int require(lua_State *L) {
  Script *script = state_of(L);
  const char *name = luaL_checkstring(L, 1);
  if (push_loaded(L, name))
    return 1;
  const char *stem = luaL_gsub(L, name, ".", "/");
  const EmbeddedFile *built_in = find_embedded(L, stem);
  if (built_in) {
    push_required(L, built_in);
    return 1;
  }
  Arena *arena = script->program->arena;
  Strings tried = {0};
  for (size_t i = 0; i <= script->options.include_dirs.count && stem[0] != '/'; i++) {
    const char *folder = i ? lua_pushfstring(L, "%s/", script->options.include_dirs.items[i - 1]) : script->folder;
    if (push_file(L, folder, lua_pushfstring(L, "%s.lua", stem)) ||
        push_file(L, folder, lua_pushfstring(L, "%s/init.lua", stem)))
      return 1;
    PUSH(arena, tried, arena_printf(arena, "%s%s.lua", folder, stem));
    lua_settop(L, 2);
  }
  return luaL_error(L, "module '%s' is not in the script's folder, a folder given with -I, or the library%s%s", name,
                    tried.count ? "; tried " : "", strings_join(arena, tried, ", "));
}

static void load_library(lua_State *L, void *data) {
  const Script *script = data;
  sandbox_open(L);
  sandbox_open_globals(L);
  lua_register(L, "require", require);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, MODULES);
  lua_newtable(L);
  handle_open(L);
  constructors_open(L);
  define_open(L);
  lua_setfield(L, -2, "foible.core");
  lua_sethook(L, NULL, 0, 0); /* the meter would slow each start; sandbox_exempt brings it back */
  /* In this order, each finds what it refers to. The last two are optional. */
  static const char *const stages[] = {
      "lua/foible/init", "quirks/exceptions",     "quirks/protocols/", "quirks/backends/",
      "quirks/models/",  "quirks/julia/packages", PARTS_FILE,          "quirks/"};
  for (size_t i = 0; i < COUNT(stages) - (script->options.no_std ? 2 : 0); i++)
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
      if (string_starts(file->path, stages[i]) && string_ends(file->path, ".lua") &&
          !parts_are_beside(script->program, file->path)) {
        lua_settop(L, 0);
        push_embedded(L, file);
        if (string_equal(stages[i], PARTS_FILE))
          parts_read(L);
      }
}

/* The library is no script of the user's, and no limit is so low as to keep it out. */
static void load_unlimited(Script *script, void (*load)(lua_State *L, void *data), void *data) {
  const Limits limits = script->options.limits;
  script->options.limits = limits_read((Strings){0}, true, script->diags);
  script->options.limits.most[LIMIT_SECONDS] = UINT32_MAX;
  if (script->main)
    sandbox_exempt(script);
  else
    sandbox_new(script);
  state_protect(script, script->diags, load, data);
  script->options.limits = limits;
  sandbox_exempt(script);
}

bool script_load_part(const Program *program, const LibraryPart *part, Diags *diags) {
  if (part->is_loaded)
    return false;
  Script *script = program->script;
  Diags *own = script->diags;
  script->diags = diags;
  load_unlimited(script, run_part, (LibraryPart *)part);
  script->diags = own;
  return true;
}

bool script_load_parts(const Program *program, const char *type, Diags *diags) {
  bool any = false;
  EACH (part, program->parts)
    if (!type || strings_contain((*part)->types, type))
      any |= script_load_part(program, *part, diags);
  return any;
}

Program *script_open(Arena *arena, Diags *diags, ScriptOptions options) {
  Program *program = NEW(arena, Program);
  Script *script = NEW(arena, Script);
  *program = (Program){.arena = arena, .types.arena = arena, .script = script};
  *script = (Script){.program = program, .diags = diags, .options = options, .layer = LAYER_LIBRARY, .folder = ""};
  load_unlimited(script, load_library, script);
  script->layer = LAYER_USER;
  return program;
}

typedef struct {
  const char *name;
  Bytes text;
  bool once; /* a file is not run again if a script has required it */
} UserScript;

static void run_user_script(lua_State *L, void *data) {
  const UserScript *user = data;
  if (!user->once) {
    push_script(L, user->name, user->text, false);
    lua_call(L, 0, 0);
  } else if (!push_loaded(L, user->name)) {
    push_module(L, user->name, user->text, false);
  }
}

static void load_user_script(Program *program, UserScript user) {
  Script *script = program->script;
  program->has_scripts = true;
  PUSH(program->arena, script->inputs, {user.once ? user.name : NULL, user.text});
  script->folder = file_beside(program->arena, user.name, "");
  if (!strings_contain(script->roots, user.name))
    PUSH(program->arena, script->roots, user.name);
  if (!table_get(&script->short_names, user.name))
    table_put(program->arena, &script->short_names, user.name, (void *)(user.name + strlen(script->folder)));
  sandbox_begin(script, user.name);
  define_finish(script, state_protect(script, script->diags, run_user_script, &user));
  sandbox_begin(script, NULL); /* for the library's bodies, which are compiled when they are first used */
}

void script_load_string(Program *program, const char *name, Bytes text) {
  Arena *arena = program->arena;
  const Bytes copy = {arena_copy(arena, text.data, text.size), text.size};
  load_user_script(program, (UserScript){arena_strdup(arena, name), copy, false});
}

void script_load_file(Program *program, const char *path) {
  Bytes text;
  const int error = file_read(program->arena, path, LARGEST_SCRIPT, &text);
  if (error) {
    diag_misuse(program->script->diags, "io", path, "cannot read the script: %s", file_error(program->arena, error));
    return;
  }
  remember(program->script, path);
  load_user_script(program, (UserScript){arena_strdup(program->arena, path), text, true});
}
