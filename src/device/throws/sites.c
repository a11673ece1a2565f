/* Throw sites. Each gets a number; its marker becomes a call of one cold function that runs the protocol's `report` and
 * then stops the thread. Under a protocol that prints, a function of the site's own does the printing and the stop. */
#include "device/kernels/kernels.h"
#include "device/printf/printf.h"
#include "device/throws/throws.h"
#include "script/program/protocol.h"
#include "script/script.h"
#include "llvm/origin.h"

#define RAISE "foible_throw"

enum { MOST_SITES = (1 << 24) - 1 };
enum { PARAM_MAILBOX, PARAM_SITE, PARAM_CODE, PARAM_TYPE, PARAM_REASON, PARAM_COUNT };

/* Equal throws of scripts share a number; one of a module shares it only with its own copies at the same place. */
static void number_site(Device *device, Table *numbers, Text *key, LLVMValueRef marker) {
  Arena *arena = device->job->arena;
  const Throw *marked = device_marked_throw(device, marker);
  Throw read = marked ? *marked : (Throw){0}, *site = &read;
  if (!marked)
    throw_read(arena, marker, site);
  else if ((!site->place.file || origin_is_system(site->place.file)) && origin_place(arena, marker).file)
    site->place = origin_place(arena, marker);
  key->size = 0;
  wire_put(key, (uintptr_t)marked);
  if (!marked)
    wire_put_list(key,
                  (const char *[]){site->type, site->reason ? site->reason : "", site->quirk ? site->quirk : "", NULL});
  place_put(key, site->place);
  void **number = table_slot(arena, numbers, text_bytes(key));
  if (!*number) {
    const Protocol *protocol = device->protocol;
    const int64_t code = protocol_code(device->program, protocol, site->type);
    foible_site made = {.number = device->skipped_sites + (uint32_t)device->sites.count + 1,
                        .quirk = site->quirk,
                        .backend = device->backend->name,
                        .type = site->type,
                        .reason = site->reason ? site->reason : "",
                        .code = code < 0 ? protocol->unknown : code,
                        .place = site->place,
                        .protocol = protocol->name};
    made.keeps = protocol_keeps(protocol, &made);
    protocol_check_site(device->job->diags, device->program, protocol, &made, !device->sites.count);
    PUSH(arena, device->sites, made);
    *number = (void *)device->sites.count;
  }
  table_put_at(arena, &device->site_at, marker, *number);
}

/* In code that Foible has made, the throws are numbers of another manifest, which this one's would be taken for. */
static void check_earlier_sites(const Device *device) {
  Diags *diags = device->job->diags;
  LLVMValueRef raise = LLVMGetNamedFunction(device->module, RAISE);
  if (!raise || LLVMIsDeclaration(raise) || !LLVMGetFirstUse(raise))
    return;
  const bool misread = device->sites.count || device->decodes;
  Diagnostic *found = diag_add(diags, misread ? FOIBLE_ERROR : FOIBLE_WARNING, "module", (Place){0},
                               "`%s` has throws that an earlier `lower` or `apply` numbered, which %s",
                               origin_name(diags->arena, edit_function_of(LLVMGetUser(LLVMGetFirstUse(raise)))),
                               misread ? "would be reported as others" : "only its manifest lists");
  diag_help(diags, found, "give the scripts and the front end's own module, in place of what was made from them");
}

void sites_number(Device *device) {
  Table numbers = {0};
  Text key = {.arena = device->job->arena};
  device->sites.capacity = device->throws.count;
  device->sites.items = arena_reserve(device->job->arena, device->sites.capacity * sizeof(foible_site));
  EACH_FUNCTION (function, device->module)
    EACH_BLOCK (block, function) {
      LLVMValueRef marker = LLVMGetPreviousInstruction(LLVMGetLastInstruction(block));
      if (marker && throw_is_marker(marker))
        number_site(device, &numbers, &key, marker);
    }
  check_earlier_sites(device);
  if (device->skipped_sites + device->sites.count > MOST_SITES)
    diag_error(device->job->diags, "limit", (Place){0}, "throw sites can be numbered up to %d", MOST_SITES);
}

/* Its address, which may take an instruction. */
static LLVMValueRef build_mailbox(Device *device, LLVMTypeRef pointer) {
  const Type *layout = device->protocol->layout;
  if (!layout)
    return LLVMConstNull(pointer);
  if (device->passes_mailbox)
    return edit_call(device->builder, inputs_declare_mailbox(device), (Values){0});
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
  /* Weak, so that two outputs link together and share it. */
  if (!device->backend->avoids[AVOID_WEAK_SYMBOLS])
    LLVMSetLinkage(mailbox, LLVMWeakAnyLinkage);
  return mailbox;
}

/* Outputs that are linked together share a mailbox, where a number must mean one thing. So each defines a symbol for
 * each of its numbers, and a linker refuses two that have one in common. A kernel throws only its own. */
static void claim_numbers(Device *device) {
  if (!device_exports_functions(device) || !device->protocol->parts[PART_SITE].kind)
    return;
  LLVMTypeRef byte = LLVMInt8TypeInContext(device->context);
  /* Metal has no other variables than constants. */
  const unsigned space = device->backend->spaces[air_is_used(device) ? SPACE_CONSTANT : SPACE_GLOBAL];
  EACH (site, device->sites) {
    const char *name = arena_printf(device->job->arena, "foible_site_%u", site->number);
    LLVMValueRef symbol = LLVMAddGlobalInAddressSpace(device->module, byte, name, space);
    LLVMSetInitializer(symbol, LLVMConstNull(byte));
    LLVMSetGlobalConstant(symbol, true);
  }
}

static LLVMValueRef string_for(Device *device, Table *strings, const char *text, LLVMTypeRef pointer) {
  LLVMValueRef *global = (LLVMValueRef *)table_slot(device->job->arena, strings, bytes_of(text));
  if (!*global)
    *global = edit_add_constant(device->module, "foible_text",
                                LLVMConstStringInContext2(device->context, text, strlen(text), false),
                                LLVMGetPointerAddressSpace(pointer), 1);
  return *global;
}

/* LLVM takes a fence to read all memory, `restrict` or not, so no store before one is dropped. */
static void build_fence(const Device *device) { LLVMBuildFence(device->builder, LLVMAtomicOrderingRelease, false, ""); }

/* The hook alone would not do: an instruction that ends a thread is commonly declared to read no memory. */
static LLVMValueRef define_stop(Device *device) {
  LLVMValueRef stop = LLVMAddFunction(device->module, "foible_stop",
                                      LLVMFunctionType(LLVMVoidTypeInContext(device->context), NULL, 0, false));
  LLVMSetLinkage(stop, LLVMInternalLinkage);
  edit_new_block(device->builder, stop, "");
  build_fence(device);
  edit_call(device->builder, lower_hook(device->module, HOOK_STOP), (Values){0});
  LLVMBuildUnreachable(device->builder);
  return stop;
}

/* `raise` takes just those parameters that `report` reads, so that a protocol with no use for strings gets none. */
typedef struct {
  LLVMValueRef raise;
  LLVMTypeRef types[PARAM_COUNT];
  bool reads[PARAM_COUNT];
  Table strings;
  LLVMValueRef *printers; /* by site */
} Reporter;

static void define_raise(Device *device, Reporter *reporter, LLVMValueRef report) {
  LLVMTypeRef passed[PARAM_COUNT];
  unsigned count = 0;
  for (unsigned i = PARAM_SITE; i < PARAM_COUNT; i++) {
    reporter->reads[i] = LLVMGetFirstUse(LLVMGetParam(report, i));
    if (reporter->reads[i])
      passed[count++] = reporter->types[i];
  }
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(report));
  LLVMValueRef raise = reporter->raise =
      LLVMAddFunction(device->module, RAISE, LLVMFunctionType(result, passed, count, false));
  LLVMSetLinkage(raise, LLVMInternalLinkage);
  const bool stops = !device_throws_return(device) && !device->protocol->prints;
  for (const char *const *name = (const char *[]){"cold", "noinline", "nounwind", stops ? "noreturn" : NULL, NULL};
       *name; name++)
    module_add_attribute(raise, MODULE_FUNCTION_INDEX, *name);
  edit_new_block(device->builder, raise, "");
  LLVMValueRef arguments[PARAM_COUNT] = {build_mailbox(device, reporter->types[PARAM_MAILBOX])};
  for (unsigned i = PARAM_SITE, next = 0; i < PARAM_COUNT; i++)
    arguments[i] = reporter->reads[i] ? LLVMGetParam(raise, next++) : LLVMConstNull(reporter->types[i]);
  LLVMValueRef first = edit_call(device->builder, report, (Values){arguments, PARAM_COUNT, 0});
  if (device->protocol->prints) {
    LLVMBuildRet(device->builder, first);
    return;
  }
  if (stops)
    edit_call(device->builder, device->stop, (Values){0});
  (stops ? LLVMBuildUnreachable : LLVMBuildRetVoid)(device->builder);
}

/* OpenCL takes only a literal as a format or for a %s, so each site has a function that prints its whole line. */
static LLVMValueRef define_printer(Device *device, const foible_site *site) {
  Arena *arena = device->job->arena;
  foible_site listed = *site; /* as the manifest has it */
  listed.place.file = script_short_name(device->program, site->place.file);
  const PrintedLine line = protocol_line(arena, device->protocol->prints, &listed);
  Text format = {.arena = arena};
  printf_add_text(&format, string_valid_utf8(arena, line.before));
  text_puts(&format, line.after ? "%lu" : "");
  printf_add_text(&format, string_valid_utf8(arena, line.after ? line.after : ""));
  LLVMTypeRef truth = LLVMInt1TypeInContext(device->context);
  LLVMValueRef printer = LLVMAddFunction(device->module, "foible_print",
                                         LLVMFunctionType(LLVMVoidTypeInContext(device->context), &truth, 1, false));
  LLVMSetLinkage(printer, LLVMInternalLinkage);
  for (const char *const *name = (const char *[]){"cold", "noinline", "nounwind", NULL}; *name; name++)
    module_add_attribute(printer, MODULE_FUNCTION_INDEX, *name);
  LLVMBasicBlockRef entry = edit_new_block(device->builder, printer, "");
  LLVMBasicBlockRef done = edit_new_block(device->builder, printer, "");
  if (!device_throws_return(device))
    edit_call(device->builder, device->stop, (Values){0});
  LLVMBuildRetVoid(device->builder);
  LLVMBasicBlockRef print = edit_new_block(device->builder, printer, "");
  printf_build(device, text_string(&format), VALUES(kernel_build_thread_index(device)));
  LLVMBuildBr(device->builder, done);
  LLVMPositionBuilderAtEnd(device->builder, entry);
  LLVMBuildCondBr(device->builder, LLVMGetParam(printer, 0), print, done);
  return printer;
}

static void build_raise(Device *device, Reporter *reporter, LLVMValueRef marker, const foible_site *site) {
  Arena *arena = device->job->arena;
  LLVMValueRef *printer = device->protocol->prints ? &reporter->printers[site - device->sites.items] : NULL;
  if (printer && !*printer)
    *printer = define_printer(device, site);
  edit_before(device->builder, marker);
  LLVMValueRef arguments[PARAM_COUNT];
  size_t count = 0;
  if (reporter->reads[PARAM_SITE])
    arguments[count++] = LLVMConstInt(reporter->types[PARAM_SITE], site->number, false);
  if (reporter->reads[PARAM_CODE])
    arguments[count++] = LLVMConstInt(reporter->types[PARAM_CODE], site->code < 0 ? 0 : (uint64_t)site->code, false);
  if (reporter->reads[PARAM_TYPE])
    arguments[count++] =
        string_for(device, &reporter->strings, protocol_cut(arena, device->protocol, PART_TYPE, site->type),
                   reporter->types[PARAM_TYPE]);
  if (reporter->reads[PARAM_REASON])
    arguments[count++] =
        string_for(device, &reporter->strings, protocol_cut(arena, device->protocol, PART_REASON, site->reason),
                   reporter->types[PARAM_REASON]);
  LLVMValueRef first = edit_call(device->builder, reporter->raise, (Values){arguments, count, 0});
  if (printer)
    edit_call(device->builder, *printer, (Values){&first, 1, 0});
}

/* A string that the host is to fetch must lie where a generic pointer reaches, which a constant bank need not. */
static LLVMValueRef lower_report(Device *device) {
  const Protocol *protocol = device->protocol;
  if (protocol->prints && !device->backend->printf) {
    diag_help(device->job->diags,
              diag_error(device->job->diags, "unsupported", protocol->place,
                         "protocol `%s` prints, and back end `%s` has no `printf`", protocol->name,
                         device->backend->name),
              "choose a protocol that has a mailbox, such as `site`");
    return NULL;
  }
  const bool is_narrow = protocol->narrow_report && device->backend->avoids[AVOID_WIDE_ATOMICS];
  Impl *body = is_narrow ? protocol->narrow_report : protocol->report;
  if (device->backend->avoids[AVOID_GLOBAL_STRINGS] ||
      (protocol->parts[PART_TYPE].kind != PART_POINTER && protocol->parts[PART_REASON].kind != PART_POINTER))
    return lower_impl(device->lowering, body);
  LowerOptions options = {0};
  memcpy(options.spaces, device->backend->spaces, sizeof options.spaces);
  options.spaces[SPACE_CONSTANT] = options.spaces[SPACE_GLOBAL];
  Lowering *lowering = lower_begin(device->job, device->program, device->selection, device->module, options);
  LLVMValueRef report = lower_impl(lowering, body);
  device_use(device, lower_reached(lowering));
  return report;
}

/* Where a thread stops by returning, the markers stay for returning_propagate. */
bool sites_define_protocol(Device *device) {
  const ValueSet throwers = device_throwers(device);
  LLVMValueRef report = lower_report(device);
  if (!report)
    return false;
  Reporter reporter = {.printers = NEW_ARRAY(device->job->arena, LLVMValueRef, device->sites.count)};
  LLVMGetParamTypes(LLVMGlobalGetValueType(report), reporter.types);
  /* A parameter may only be stored to its own slot so far, or passed to a helper that ignores it. */
  module_run_passes_on(report, "sroa,dce");
  claim_numbers(device);
  if (device->backend->hooks[HOOK_STOP])
    device->stop = define_stop(device);
  define_raise(device, &reporter, report);
  const bool stops = !device_throws_return(device);
  /* The user may inline such a function into one with `restrict` pointers, where only a fence in sight counts. */
  const bool fenced = stops && device_exports_functions(device) && !device_writes_machine_code(device);
  EACH (function, throwers.list)
    EACH_BLOCK (block, *function) {
      LLVMValueRef marker = LLVMGetPreviousInstruction(LLVMGetLastInstruction(block));
      if (!marker || !throw_is_marker(marker))
        continue;
      edit_before(device->builder, marker);
      if (fenced)
        build_fence(device);
      build_raise(device, &reporter, marker, device_site_of(device, marker));
      if (stops)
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
