/* The data layouts of earlier versions. A generator refuses or overrides a layout that is not its own, so the module
 * gets that one, and keeps its offsets all the same. */
#include "device/dialect/dialect.h"
#include "device/legalize/legalize.h"
#include "device/target/target.h"
#include "llvm/origin.h"

static const char OF_NVVM[] = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-"
                              "f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64";

/* The latest first. */
static const struct {
  const char *architecture;
  unsigned version;
  const char *after, *before;
} CHANGES[] = {{"nvptx", 22, "-i256:256", ""},
               {"nvptx", 21, "-p6:32:32", ""},
               {"amdgcn", 22, "-m:e", ""},
               {"amdgcn", 21, "-p8:128:128:128:48", "-p8:128:128"},
               {"amdgcn", 18, "-p9:192:256:256:32", ""},
               {"amdgcn", 18, "-ni:7:8:9", "-ni:7:8"},
               {"amdgcn", 17, "-p7:160:256:256:32-p8:128:128", ""},
               {"amdgcn", 17, "-ni:7:8", "-ni:7"},
               {"spir", 20, "-n8:16:32:64", ""},
               {"spir", 19, "-G1", ""},
               {"x86_64", 18, "-i128:128", ""},
               {"aarch64", 20, "-p270:32:32-p271:32:32-p272:64:64", ""},
               {"aarch64", 19, "-Fn32", ""}};

static const char *layout_of_reader(const Device *device) {
  const char *layout = LLVMGetDataLayoutStr(device->module);
  for (size_t i = 0; i < COUNT(CHANGES); i++) {
    const char *at = strstr(layout, CHANGES[i].after);
    if (at && device_is(device, CHANGES[i].architecture) && device->dialect < CHANGES[i].version)
      layout = arena_printf(device->job->arena, "%.*s%s%s", (int)(at - layout), layout, CHANGES[i].before,
                            at + strlen(CHANGES[i].after));
  }
  return device->dialect == DIALECT_NVVM ? OF_NVVM : layout;
}

static LLVMValueRef find_stuck(Device *device) {
  EACH_FUNCTION (function, device->module)
    if (edit_get_string(device->job->arena, function, DEVICE_HOST_LAYOUT))
      return function;
  return NULL;
}

bool layout_adapt(Device *device) {
  Arena *arena = device->job->arena;
  const char *layout = arena_strdup(arena, layout_of_reader(device));
  relayout_module(device, device->module, layout);
  if (find_stuck(device) && aggregate_split(device)) {
    EACH_FUNCTION (function, device->module)
      edit_drop_attributes(function, MODULE_FUNCTION_INDEX, (const char *[]){DEVICE_HOST_LAYOUT, NULL});
    relayout_module(device, device->module, layout);
  }
  LLVMSetDataLayout(device->module, layout);
  LLVMValueRef stuck = find_stuck(device);
  if (stuck)
    diag_error(device->job->diags, "unsupported", origin_function_place(arena, stuck),
               "`%s` copies a %s, which %s lays out differently", origin_name(arena, stuck),
               edit_get_string(arena, stuck, DEVICE_HOST_LAYOUT), device_dialect_name(device))
        ->help = "pass it by pointer, and read its fields one by one";
  return !stuck;
}
