/* q.backend. */
#include "script/forms/target.h"

#include "script/forms/form.h"
#include "script/forms/handle.h"

/* Each back end multiplies the work of every command. */
enum { LAST_SPACE = 0xffffff, MOST_BACKENDS = 256 };

static Backend inherited(Form *form) {
  const char *name = form_string(form, "extends", NULL);
  const Backend *parent = program_backend(form->program, name);
  if (name && !parent)
    diag_suggest(form->diags, form_error(form, "unknown-field", "extends", "there is no back end `%s`", name), name,
                 program_backend_names(form->program, form->diags->arena));
  Backend backend = parent ? *parent : (Backend){.cpu = "", .features = "", .level = 2, .has_variables = true};
  backend.extends = parent;
  return backend;
}

static void read_spaces(Form *form, Backend *backend) {
  Form spaces;
  if (!form_open_table(form, "spaces", "a table such as { global = 1, shared = 3 }", &spaces))
    return;
  const char *names[SPACE_COUNT + 1] = {0};
  for (int i = 0; i < SPACE_COUNT; i++) {
    names[i] = type_space_names[i];
    backend->spaces[i] = (unsigned)form_integer(&spaces, names[i], 0, LAST_SPACE, backend->spaces[i]);
  }
  form_check_fields(&spaces, names);
  form_close_table(form, &spaces);
}

static void read_hook(Form *form, Backend *backend, Hook hook) {
  if (!form_push(form, program_hook_names[hook]))
    return;
  if (hook == HOOK_STOP && lua_type(form->L, -1) == LUA_TSTRING && string_equal(lua_tostring(form->L, -1), "return")) {
    backend->hooks[hook] = NULL;
    lua_pop(form->L, 1);
    return;
  }
  const Type *word = &type_u32;
  const Types words = {&word, hook < HOOK_BARRIER, 1};
  backend->hooks[hook] = form_pop_impl(form, program_hook_names[hook], FORM_DEVICE_KINDS,
                                       type_signature(&form->program->types, words, words));
  form_compile(form, backend->hooks[hook]);
}

static const char *read_choice(Form *form, const char *field, const char *const *choices, const char *otherwise) {
  const char *choice = form_string(form, field, otherwise);
  const Strings known = strings_copy(form->diags->arena, choices);
  if (choice && !strings_contain(known, choice))
    diag_suggest(form->diags, form_error(form, "type", field, "`%s` cannot be \"%s\"", field, choice), choice, known);
  return choice;
}

static Strings read_more(Form *form, const char *field, Strings inherited) {
  const Strings more = form_strings(form, field, (Strings){0});
  inherited.capacity = inherited.count; /* so that the parent's list is copied before it grows */
  EACH (item, more)
    PUSH(form->program->arena, inherited, *item);
  return inherited;
}

static void read_libraries(Form *form, Backend *backend) {
  Form libraries;
  if (!form_open_table(form, "libraries", "a table such as { [\"libdevice.10.bc\"] = \"__nv_*\" }", &libraries))
    return;
  const Strings names = state_keys(form->L, libraries.table, form->program->arena);
  backend->libraries.capacity = backend->libraries.count;
  EACH (name, names)
    PUSH(form->program->arena, backend->libraries, {*name, form_strings(&libraries, *name, (Strings){0})});
  form_close_table(form, &libraries);
}

static Setting read_setting(Form *values, const char *function, const char *name, bool is_default) {
  lua_getfield(values->L, values->table, name);
  const bool is_named = lua_type(values->L, -1) == LUA_TSTRING;
  const char *source = is_named ? arena_strdup(values->program->arena, lua_tostring(values->L, -1)) : NULL;
  lua_pop(values->L, 1);
  return (Setting){function, name, source ? 0 : form_integer(values, name, INT32_MIN, INT32_MAX, 0), source,
                   is_default};
}

static void read_settings(Form *form, Backend *backend, bool are_defaults) {
  Form settings, values;
  if (!form_open_table(form, are_defaults ? "default_settings" : "settings",
                       "a table such as { __nvvm_reflect = { __CUDA_FTZ = 1 } }", &settings))
    return;
  Arena *arena = form->program->arena;
  const Strings functions = state_keys(form->L, settings.table, arena);
  backend->settings.capacity = backend->settings.count;
  EACH (function, functions) {
    if (!form_open_table(&settings, *function, "a table such as { __CUDA_FTZ = 1 }", &values))
      continue;
    const Strings names = state_keys(form->L, values.table, arena);
    EACH (name, names)
      PUSH(arena, backend->settings, read_setting(&values, *function, *name, are_defaults));
    form_close_table(&settings, &values);
  }
  form_close_table(form, &settings);
}

static void read_generic(Form *form, Backend *backend) {
  if (!form_push(form, "generic"))
    return;
  const bool none = lua_isboolean(form->L, -1) && !lua_toboolean(form->L, -1);
  lua_pop(form->L, 1);
  backend->generic = none ? -1 : form_integer(form, "generic", 0, LAST_SPACE, backend->generic);
}

static void read_avoids(Form *form, Backend *backend) {
  static const char *const names[AVOID_COUNT + 1] = {[AVOID_JUMP_TABLES] = "jump tables",
                                                     [AVOID_ODD_INTEGERS] = "odd integers",
                                                     [AVOID_AGGREGATE_VALUES] = "aggregate values",
                                                     [AVOID_NESTED_STRUCTS] = "nested structs",
                                                     [AVOID_SIGNED_BOOLEANS] = "signed booleans",
                                                     [AVOID_NARROWING_MASKS] = "narrowing masks",
                                                     [AVOID_ABS] = "abs",
                                                     [AVOID_MEMMOVE] = "memmove",
                                                     [AVOID_WEAK_SYMBOLS] = "weak symbols",
                                                     [AVOID_GLOBAL_STRINGS] = "global strings",
                                                     [AVOID_ARRAY_FORMATS] = "array formats",
                                                     [AVOID_WIDE_ATOMICS] = "64-bit atomics",
                                                     [AVOID_IDS_IN_CALLS] = "ids in calls"};
  const Strings known = strings_copy(form->diags->arena, names);
  const bool is_spirv = backend->triple && string_starts(backend->triple, "spirv");
  /* LLVM's SPIR-V generator needs them all, so that is the safe default for its triples. */
  const Strings given = form_strings(form, "avoids", is_spirv ? known : (Strings){0});
  EACH (name, given)
    if (!strings_contain(known, *name))
      diag_suggest(form->diags, form_error(form, "type", "avoids", "`avoids` cannot have \"%s\"", *name), *name, known);
  for (Avoid avoid = 0; avoid < AVOID_COUNT; avoid++)
    backend->avoids[avoid] |= strings_contain(given, names[avoid]);
}

static void read_emulates(Form *form, Backend *backend) {
  backend->emulates = read_more(form, "emulates", backend->emulates);
  EACH (name, backend->emulates)
    if (!string_has_word("bf16 f64 f80 f128", *name))
      form_error(form, "type", "emulates", "`%s` cannot be computed in software", *name)->help =
          "the library has bf16, f64, f80 and f128";
}

/* What the device stage needs to make code. */
static void read_code_generation(Form *form, Backend *backend) {
  static const char *const kernels[] = {"ptx_kernel", "amdgpu_kernel", "spir_kernel", "air", NULL};
  static const char *const conventions[] = {"c", "spir_func", NULL};
  backend->layout = form_string(form, "layout", backend->layout);
  backend->kernels = read_choice(form, "kernels", kernels, backend->kernels);
  backend->convention = read_choice(form, "convention", conventions, backend->convention);
  backend->passes = form_string(form, "passes", backend->passes);
  backend->level = form_integer(form, "level", 0, 3, backend->level);
  backend->formats = form_strings(form, "formats", backend->formats);
  backend->flags = form_strings(form, "flags", backend->flags);
  backend->accepts = read_more(form, "accepts", backend->accepts);
  backend->provides = read_more(form, "provides", backend->provides);
  backend->rejects = read_more(form, "rejects", backend->rejects);
  backend->barriers = read_more(form, "barriers", backend->barriers);
  backend->group_barriers = read_more(form, "group_barriers", backend->group_barriers);
  read_emulates(form, backend);
  backend->modes = read_more(form, "modes", backend->modes);
  backend->inferred = read_more(form, "inferred", backend->inferred);
  backend->mixes_processors = form_boolean(form, "mixes_processors", backend->mixes_processors);
  read_settings(form, backend, true);
  read_settings(form, backend, false);
  read_libraries(form, backend);
  read_generic(form, backend);
  read_avoids(form, backend);
}

/* Each key but `before` is a pattern. */
static void read_stand_ins(Form *table, StandIns *stand_ins) {
  const Strings names = state_keys(table->L, table->table, table->program->arena);
  const unsigned before = (unsigned)form_integer(table, "before", 1, UINT16_MAX, 0);
  stand_ins->capacity = stand_ins->count;
  EACH (name, names) {
    if (string_equal(*name, "before") || !form_push(table, *name))
      continue;
    StandIn stand_in = {.name = *name, .before = before};
    if (lua_type(table->L, -1) == LUA_TSTRING) {
      lua_pop(table->L, 1);
      stand_in.symbol = form_string(table, *name, NULL);
    } else {
      stand_in.impl = form_pop_impl(table, *name, FORM_DEVICE_KINDS, NULL);
    }
    if (stand_in.symbol || stand_in.impl)
      PUSH(table->program->arena, *stand_ins, stand_in);
  }
}

static void read_substitutes(Form *form, Backend *backend) {
  static const char wanted[] = "a list of tables such as { before = 18, [\"llvm.nvvm.exit\"] = q.asm(...) }";
  Form list;
  if (!form_open_table(form, "substitutes", wanted, &list))
    return;
  if (state_keys(form->L, list.table, form->program->arena).count)
    form_wrong(&list, "substitutes", wanted);
  for (lua_Integer i = 1; !list.failed && i <= (lua_Integer)lua_rawlen(form->L, list.table); i++) {
    Form group = list;
    if (lua_rawgeti(form->L, list.table, i) == LUA_TTABLE) {
      group.table = lua_gettop(form->L);
      read_stand_ins(&group, &backend->substitutes);
    } else {
      form_wrong(&group, "substitutes", wanted);
    }
    form_close_table(&list, &group);
  }
  form_close_table(form, &list);
}

static void read_module_flags(Form *form, Backend *backend) {
  Form flags;
  if (!form_open_table(form, "module_flags", "a table such as { amdhsa_code_object_version = 500 }", &flags))
    return;
  const Strings names = state_keys(form->L, flags.table, form->program->arena);
  backend->module_flags.capacity = backend->module_flags.count;
  EACH (name, names)
    PUSH(form->program->arena, backend->module_flags, {*name, form_integer(&flags, *name, 0, INT32_MAX, 0)});
  form_close_table(form, &flags);
}

static void read_scopes(Form *form, Backend *backend) {
  Form scopes;
  if (!form_open_table(form, "scopes", "a table such as { group = \"workgroup\" }", &scopes))
    return;
  form_check_fields(&scopes, program_reach_names);
  for (Reach reach = 0; reach < REACH_COUNT; reach++)
    backend->scopes[reach] = form_string(&scopes, program_reach_names[reach], backend->scopes[reach]);
  form_close_table(form, &scopes);
}

/* A version, or "nvvm". */
static void read_llvm(Form *form, Backend *backend) {
  static const char *const versions[] = {"14", "15", "16", "17", "18", "19", "20", "21", "22", "nvvm", NULL};
  if (!form_push(form, "llvm"))
    return;
  const char *given = arena_strdup(form->program->arena, lua_tostring(form->L, -1));
  if (strings_contain(strings_copy(form->diags->arena, versions), given))
    backend->llvm = given;
  else
    form_wrong(form, "llvm", "a version from 14 to 22, or \"nvvm\"");
  lua_pop(form->L, 1);
}

/* What the tools that read its output take. */
static void read_toolchain(Form *form, Backend *backend) {
  backend->intrinsics = read_more(form, "intrinsics", backend->intrinsics);
  backend->capabilities = form_strings(form, "capabilities", backend->capabilities);
  backend->has_variables = form_boolean(form, "variables", backend->has_variables);
  read_llvm(form, backend);
  read_substitutes(form, backend);
  read_module_flags(form, backend);
  read_scopes(form, backend);
}

/* What printing and `run` need. */
static void read_running(Form *form, Backend *backend) {
  backend->printf = read_choice(form, "printf", (const char *[]){"printf", "vprintf", NULL}, backend->printf);
  backend->driver = read_choice(form, "driver", (const char *[]){"jit", "opencl", "cuda", NULL}, backend->driver);
  backend->platform = form_string(form, "platform", backend->platform);
  Form table;
  if (!form_open_table(form, "simulate", "a table such as { [\"llvm.nvvm.sin.approx.f\"] = \"sinf\" }", &table))
    return;
  read_stand_ins(&table, &backend->stand_ins);
  form_close_table(form, &table);
}

int backend_define(lua_State *L) {
  static const char *const fields[] = {"extends",
                                       "abstract",
                                       "triple",
                                       "cpu",
                                       "features",
                                       "protocol",
                                       "lacks",
                                       "inexact",
                                       "spaces",
                                       "local_id",
                                       "group_id",
                                       "group_size",
                                       "group_count",
                                       "barrier",
                                       "stop",
                                       "layout",
                                       "kernels",
                                       "convention",
                                       "passes",
                                       "formats",
                                       "flags",
                                       "accepts",
                                       "provides",
                                       "rejects",
                                       "barriers",
                                       "libraries",
                                       "generic",
                                       "level",
                                       "printf",
                                       "driver",
                                       "platform",
                                       "simulate",
                                       "stops_others",
                                       "modes",
                                       "inferred",
                                       "mixes_processors",
                                       "settings",
                                       "avoids",
                                       "default_settings",
                                       "llvm",
                                       "substitutes",
                                       "intrinsics",
                                       "capabilities",
                                       "variables",
                                       "module_flags",
                                       "scopes",
                                       "emulates",
                                       "group_barriers",
                                       NULL};
  Form form;
  if (!form_open(&form, L, "a back end"))
    return handle_push_poison(L);
  if (form.program->backends.count == MOST_BACKENDS) {
    form_error(&form, "limit", NULL, "there can be at most %d back ends", MOST_BACKENDS)->help =
        "define one for each target, and choose its processor with --cpu";
    return state_abandon(L);
  }
  form_check_fields(&form, fields);
  Backend *backend = NEW(form.program->arena, Backend);
  *backend = inherited(&form);
  backend->name = form.name;
  backend->place = form.place;
  backend->abstract = form_boolean(&form, "abstract", false);
  backend->triple = form_string(&form, "triple", backend->triple);
  backend->cpu = form_string(&form, "cpu", backend->cpu);
  backend->features = form_string(&form, "features", backend->features);
  backend->protocol = form_string(&form, "protocol", backend->protocol);
  backend->lacks = form_lacks(&form, "lacks", backend->lacks);
  backend->inexact = form_strings(&form, "inexact", backend->inexact);
  backend->stops_others = form_boolean(&form, "stops_others", backend->stops_others);
  read_spaces(&form, backend);
  read_code_generation(&form, backend);
  read_toolchain(&form, backend);
  read_running(&form, backend);
  for (Hook hook = 0; hook < HOOK_COUNT; hook++)
    read_hook(&form, backend, hook);
  if (!form.failed && !backend->triple && !backend->abstract)
    diag_help(form.diags, form_error(&form, "type", NULL, "back end `%s` has no `triple`", form.name),
              "give LLVM's target triple, or name a back end that it `extends`");
  PUSH(form.program->arena, form.program->backends, backend);
  lua_settop(L, 1);
  return 1;
}
