/* The quirk that a diagnostic offers to start from. */
#include "device/legalize/legal.h"
#include "ir/floats.h"
#include "ir/instruction.h"
#include "ir/names.h"
#include "llvm/origin.h"

#include <ctype.h>

static void add_type(Text *text, LLVMTypeRef type, const char *prefix) {
  if (edit_width(type))
    text_printf(text, edit_width(type) == 1 ? "%sbool" : "%si%u", prefix, edit_width(type));
  else if (floats_type_of(type))
    text_printf(text, "%s%s", prefix, floats_type_of(type)->name);
  else if (edit_is_pointer(type))
    text_puts(text, *prefix ? "q.ptr(q.u8)" : "ptr");
  else
    text_puts(text, module_take_string(text->arena, LLVMPrintTypeToString(type)));
}

static void add_results(Text *text, LLVMTypeRef result, const char *prefix) {
  const unsigned count = edit_element_count(result);
  for (unsigned i = 0; i < (count ? count : 1); i++) {
    text_puts(text, i ? ", " : "");
    add_type(text, count ? edit_element_type(result, i) : result, prefix);
  }
}

/* Gives how many there are. `function` may be NULL. */
static unsigned add_params(Text *text, LLVMTypeRef type, LLVMValueRef function, const char *prefix) {
  LLVMTypeRef *params = NEW_ARRAY(text->arena, LLVMTypeRef, LLVMCountParamTypes(type));
  LLVMGetParamTypes(type, params);
  unsigned count = 0;
  for (unsigned i = 0; i < LLVMCountParamTypes(type); i++)
    if (!function || !module_has_attribute(function, i + 1, "swiftself")) {
      text_puts(text, count++ ? ", " : "");
      const Type *told = function ? names_param_type(text->arena, function, i) : NULL;
      if (told && told->kind == TYPE_INT && told->bits == edit_width(params[i]))
        text_printf(text, "%s%s", prefix, told->name);
      else if (told && edit_is_pointer(params[i]))
        text_printf(text, "%sptr(%s%s)", prefix, prefix, told->name);
      else
        add_type(text, params[i], prefix);
    }
  return count;
}

const char *skeleton_signature(Arena *arena, LLVMValueRef function) {
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  Text text = {.arena = arena};
  text_puts(&text, "(");
  add_params(&text, type, function, "");
  text_puts(&text, LLVMIsFunctionVarArg(type) ? ", ...) -> " : ") -> ");
  if (edit_is_void(LLVMGetReturnType(type)))
    text_puts(&text, "()");
  else
    add_results(&text, LLVMGetReturnType(type), "");
  return text_string(&text);
}

static void add_sig_and_device(Text *text, LLVMTypeRef type, LLVMValueRef function) {
  text_puts(text, "  sig = q.fn({ ");
  const unsigned count = add_params(text, type, function, "q.");
  text_puts(text, count ? " }" : "}");
  if (!edit_is_void(LLVMGetReturnType(type))) {
    text_puts(text, ", ");
    add_results(text, LLVMGetReturnType(type), "q.");
  }
  text_puts(text, "),\n  device = function(");
  for (unsigned i = 0; i < count; i++)
    text_printf(text, "%sx%u", i ? ", " : "", i + 1);
  text_puts(text, ") ... end,\n})");
}

static const char *quoted(Arena *arena, const char *string) {
  Text text = {.arena = arena};
  text_puts(&text, "\"");
  for (; *string; string++)
    text_printf(&text, iscntrl((unsigned char)*string) ? "\\%03d" : strchr("\\\"", *string) ? "\\%c" : "%c", *string);
  text_puts(&text, "\"");
  return text_string(&text);
}

const char *skeleton_of_function(const Device *device, LLVMValueRef function) {
  Arena *arena = device->job->arena;
  const char *name = origin_name(arena, function), *symbol = name;
  /* Julia's names end in a number that changes from run to run. */
  const char *serial = strrchr(name, '_');
  if (string_matches(name, "j_*_*") && serial[1] && !serial[1 + strspn(serial + 1, "0123456789")]) {
    symbol = arena_printf(arena, "%.*s_*", (int)(serial - name), name);
    name = arena_copy(arena, name + 2, (size_t)(serial - name) - 2);
  }
  const bool throws = module_has_attribute(function, MODULE_FUNCTION_INDEX, "noreturn");
  Text text = {.arena = arena};
  text_printf(&text, "q.%s(%s, {\n  symbol = %s,\n", throws ? "override" : "overlay", quoted(arena, name),
              quoted(arena, symbol));
  if (throws)
    text_puts(&text, "  host = q.always_throws,\n  device = function() q.throw(\"ErrorException\", \"...\") end,\n})");
  else
    add_sig_and_device(&text, LLVMGlobalGetValueType(function), function);
  return text_string(&text);
}

const char *skeleton_of_instruction(const Device *device, LLVMValueRef instruction) {
  Arena *arena = device->job->arena;
  LLVMTypeRef type = NULL;
  const char *name = instruction_describe(arena, instruction, &type);
  if (!name)
    return NULL;
  /* An intrinsic's name goes without the types that end it. */
  const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  size_t length = strlen(name);
  for (size_t shorter = length; id && shorter-- > 0;)
    if (name[shorter] == '.' && LLVMLookupIntrinsicID(name, shorter) == id)
      length = shorter;
  Text text = {.arena = arena};
  const size_t skip = id ? strlen("llvm.") : 0;
  text_printf(&text, "q.overlay(\"%.*s\", {\n  instruction = \"%.*s\",\n", (int)(length - skip), name + skip,
              (int)length, name);
  add_sig_and_device(&text, type, NULL);
  return text_string(&text);
}
