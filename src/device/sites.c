/* Throw sites. Each gets a number; its marker becomes a call of one cold function that runs the protocol's `report` and
 * then stops the thread; and the manifest says what each number stands for. */
#include "base/json.h"
#include "device/origin.h"
#include "device/steps.h"
#include "script/script.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

enum { MANIFEST_FORMAT = 1, MOST_SITES = (1 << 24) - 1 };
enum { PARAM_MAILBOX, PARAM_SITE, PARAM_CODE, PARAM_TYPE, PARAM_REASON, PARAM_COUNT };

static int64_t code_of(const Device *device, const Throw *site) {
  const Protocol *protocol = device->protocol;
  if (!protocol->codes.count)
    return protocol->unknown;
  for (const Exception *type = program_exception(device->program, site->type); type; type = type->like)
    EACH (code, protocol->codes)
      if (string_equal(code->type, type->name))
        return code->code;
  return protocol->unknown;
}

/* Equal throws of scripts share a number. Those of a module carry a mark that only their copies share. */
static void number_site(Device *device, Table *numbers, LLVMValueRef marker, Throw *site) {
  Arena *arena = device->job->arena;
  const char *mark = edit_get_string(arena, marker, THROW_MARK);
  if (mark && (!site->place.file || origin_is_system(site->place.file)) && origin_place(arena, marker).file)
    site->place = origin_place(arena, marker);
  Text key = {.arena = arena};
  wire_put_list(&key, (const char *[]){site->type, site->reason ? site->reason : "", site->quirk ? site->quirk : "",
                                       mark ? mark : "", NULL});
  place_put(&key, site->place);
  void **number = table_slot(arena, numbers, text_bytes(&key));
  if (!*number) {
    PUSH(arena, device->sites,
         {(uint32_t)device->sites.count + 1, site->quirk, device->backend->name, site->type,
          site->reason ? site->reason : "", code_of(device, site), site->place});
    *number = arena_printf(arena, "%zu", device->sites.count);
  }
  edit_set_string(marker, "foible-site", *number);
}

void sites_number(Device *device) {
  Table numbers = {0};
  const ValueSet throwers = device_throwers(device);
  EACH_FUNCTION (function, device->module)
    if (graph_has(&throwers, function))
      EACH_INSTRUCTION (instruction, function) {
        Throw site;
        if (throw_read(device->job->arena, instruction, &site))
          number_site(device, &numbers, instruction, &site);
      }
  if (device->sites.count > MOST_SITES)
    diag_error(device->job->diags, "limit", (Place){0}, "a module can have at most %d throw sites", MOST_SITES);
}

static LLVMValueRef define_mailbox(Device *device, LLVMTypeRef pointer) {
  const Type *layout = device->protocol->layout;
  if (!layout)
    return LLVMConstNull(pointer);
  LLVMTypeRef type = lower_type(device->lowering, layout);
  LLVMValueRef mailbox = LLVMAddGlobalInAddressSpace(device->module, type, "", LLVMGetPointerAddressSpace(pointer));
  /* The module may declare it, or be one that Foible made. */
  LLVMValueRef old = LLVMGetNamedGlobal(device->module, DEVICE_MAILBOX);
  if (old) {
    LLVMReplaceAllUsesWith(old, LLVMConstPointerCast(mailbox, LLVMTypeOf(old)));
    LLVMDeleteGlobal(old);
  }
  edit_rename(mailbox, DEVICE_MAILBOX);
  LLVMSetInitializer(mailbox, LLVMConstNull(type));
  LLVMSetAlignment(mailbox, (unsigned)layout->alignment);
  /* Weak, so that two outputs link together; SPIR-V has no such linkage without an extension. */
  if (!device->backend->generic)
    LLVMSetLinkage(mailbox, LLVMWeakAnyLinkage);
  return mailbox;
}

static LLVMValueRef string_for(Device *device, Table *strings, const char *text, LLVMTypeRef pointer) {
  LLVMValueRef *global = (LLVMValueRef *)table_slot(device->job->arena, strings, bytes_of(text));
  if (!*global) {
    LLVMValueRef bytes = LLVMConstStringInContext2(device->context, text, strlen(text), false);
    *global = LLVMAddGlobalInAddressSpace(device->module, LLVMTypeOf(bytes), "foible_text",
                                          LLVMGetPointerAddressSpace(pointer));
    LLVMSetInitializer(*global, bytes);
    LLVMSetGlobalConstant(*global, true);
    LLVMSetLinkage(*global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(*global, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(*global, 1);
  }
  return *global;
}

/* `raise` takes just those parameters that `report` reads, so that a protocol with no use for strings gets none. */
typedef struct {
  LLVMValueRef raise;
  LLVMTypeRef types[PARAM_COUNT];
  bool reads[PARAM_COUNT];
  Table strings;
} Reporter;

static void define_raise(Device *device, Reporter *reporter, LLVMValueRef report, LLVMValueRef mailbox) {
  LLVMTypeRef passed[PARAM_COUNT];
  unsigned count = 0;
  for (unsigned i = PARAM_SITE; i < PARAM_COUNT; i++)
    if ((reporter->reads[i] = LLVMGetFirstUse(LLVMGetParam(report, i))))
      passed[count++] = reporter->types[i];
  LLVMValueRef raise = reporter->raise = LLVMAddFunction(
      device->module, "foible_throw", LLVMFunctionType(LLVMVoidTypeInContext(device->context), passed, count, false));
  LLVMSetLinkage(raise, LLVMInternalLinkage);
  const bool stops = device->backend->hooks[HOOK_STOP];
  for (const char *const *name = (const char *[]){"cold", "noinline", "nounwind", stops ? "noreturn" : NULL, NULL};
       *name; name++)
    module_add_attribute(raise, MODULE_FUNCTION_INDEX, *name);
  edit_new_block(device->builder, raise, "");
  LLVMValueRef arguments[PARAM_COUNT] = {mailbox};
  for (unsigned i = PARAM_SITE, next = 0; i < PARAM_COUNT; i++)
    arguments[i] = reporter->reads[i] ? LLVMGetParam(raise, next++) : LLVMConstNull(reporter->types[i]);
  edit_call(device->builder, report, (Values){arguments, PARAM_COUNT, 0});
  if (stops)
    edit_call(device->builder, lower_hook(device->module, HOOK_STOP), (Values){0});
  (stops ? LLVMBuildUnreachable : LLVMBuildRetVoid)(device->builder);
}

static void build_raise(Device *device, Reporter *reporter, const foible_site *site) {
  LLVMValueRef arguments[PARAM_COUNT];
  size_t count = 0;
  if (reporter->reads[PARAM_SITE])
    arguments[count++] = LLVMConstInt(reporter->types[PARAM_SITE], site->number, false);
  if (reporter->reads[PARAM_CODE])
    arguments[count++] = LLVMConstInt(reporter->types[PARAM_CODE], site->code < 0 ? 0 : (uint64_t)site->code, false);
  if (reporter->reads[PARAM_TYPE])
    arguments[count++] = string_for(device, &reporter->strings, site->type, reporter->types[PARAM_TYPE]);
  if (reporter->reads[PARAM_REASON])
    arguments[count++] = string_for(device, &reporter->strings, site->reason, reporter->types[PARAM_REASON]);
  edit_call(device->builder, reporter->raise, (Values){arguments, count, 0});
}

/* Where a thread stops by returning, the markers stay for returning_propagate. */
bool sites_define_protocol(Device *device) {
  ValueSet throwers = device_throwers(device);
  LLVMValueRef report = lower_impl(device->lowering, device->protocol->report);
  if (!report)
    return false;
  Reporter reporter = {0};
  LLVMGetParamTypes(LLVMGlobalGetValueType(report), reporter.types);
  LLVMValueRef mailbox = define_mailbox(device, reporter.types[PARAM_MAILBOX]);
  /* A parameter may only be stored to its own slot so far, or passed to a helper that ignores it. */
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMConsumeError(LLVMRunPassesOnFunction(report, "sroa,dce", NULL, options));
  LLVMDisposePassBuilderOptions(options);
  define_raise(device, &reporter, report, mailbox);
  const size_t holders = throwers.list.count;
  graph_add_callers(device->job->arena, &throwers);
  device_forget_effects(&throwers);
  for (size_t i = 0; i < holders; i++)
    EACH_INSTRUCTION (marker, throwers.list.items[i]) {
      if (!throw_is_marker(marker))
        continue;
      edit_before(device->builder, marker);
      const char *number = edit_get_string(device->job->arena, marker, "foible-site");
      build_raise(device, &reporter, &device->sites.items[strtoul(number, NULL, 10) - 1]);
      if (device->backend->hooks[HOOK_STOP])
        LLVMInstructionEraseFromParent(marker);
    }
  return true;
}

void sites_silence_after(Device *device, LLVMValueRef last) {
  for (LLVMValueRef function = last ? LLVMGetNextFunction(last) : LLVMGetFirstFunction(device->module); function;
       function = LLVMGetNextFunction(function))
    EACH_BLOCK (block, function) {
      LLVMValueRef marker = LLVMGetPreviousInstruction(LLVMGetLastInstruction(block));
      if (!marker || !throw_is_marker(marker))
        continue;
      edit_erase_from(device->builder, marker);
      returning_build_zero(device->builder);
    }
}

/* One site to a line, each made and freed in turn: a module can have very many. */
static void add_site(Text *text, const Program *program, const foible_site *site) {
  Arena scratch = arena_make(text->arena->heap);
  const Json object = json_root(&scratch);
  json_put_count(object, "site", site->number);
  json_put_string(object, "type", site->type);
  json_put_string(object, "reason", site->reason);
  if (site->code < 0)
    json_put_string(object, "code", NULL);
  else
    json_put_integer(object, "code", site->code);
  json_put_string(object, "quirk", site->quirk);
  json_put_place(object, (Place){script_short_name(program, site->place.file), site->place.line, site->place.column});
  text_printf(text, "%s\n    %s", site->number > 1 ? "," : "",
              json_object_to_json_string_ext(object.value, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
  arena_free(&scratch);
}

const char *device_manifest(const Device *device) {
  const Json root = json_root(device->job->arena);
  json_put_integer(root, "format", MANIFEST_FORMAT);
  json_put_string(root, "backend", device->backend->name);
  json_put_string(root, "protocol", device->protocol->name);
  json_put_string(root, "mailbox", device->protocol->layout ? DEVICE_MAILBOX : NULL);
  const Json kernels = json_put_array(root, "kernels");
  EACH (entry, device->entries)
    if (entry->kind != ENTRY_FUNCTION)
      json_put_string(kernels, NULL, entry->name);
  Text text = {.arena = device->job->arena};
  const char *head = json_text(root);
  text_add(&text, head, (size_t)(strrchr(head, ']') + 1 - head));
  text_puts(&text, ",\n  \"sites\": [");
  EACH (site, device->sites)
    add_site(&text, device->program, site);
  text_puts(&text, "\n  ]\n}\n");
  return text_string(&text);
}
