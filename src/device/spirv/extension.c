/* Extensions and capabilities.
 *
 * LLVM 22 checks the address space of a `printf` format by looking its register up in the module's last function,
 * whichever that is, and ends the process if it finds anything else there. So it is allowed the extension for formats
 * in other spaces, and its claim to need that is taken out again. If the claim was true, the validator says so. */
#include "device/spirv/spirv.h"
#include "device/target/target.h"

static const char EXTENSION[] = "SPV_EXT_relaxed_printf_string_address_space";

/* The back end's own choice of extensions, or NULL. */
static const char *own_flag(const Device *device) {
  EACH (flag, device->backend->flags)
    if (strstr(*flag, "-spirv-ext="))
      return *flag;
  return NULL;
}

static bool is_lent(const Device *device) {
  const char *own = own_flag(device);
  if (!string_starts(LLVMGetTarget(device->module), "spirv") ||
      (own && (strstr(own, EXTENSION) || strstr(own, "=all"))))
    return false;
  EACH_FUNCTION (function, device->module)
    if (LLVMIsDeclaration(function) && strstr(module_name_of(function), "printf"))
      return true;
  return false;
}

bool extension_allow(const Device *device) {
  if (!is_lent(device))
    return false;
  Arena *arena = device->job->arena;
  const char *own = own_flag(device);
  const char *flag =
      own ? arena_printf(arena, "%s,+%s", own, EXTENSION) : arena_printf(arena, "--spirv-ext=+%s", EXTENSION);
  target_set_flags(device, (Strings){&flag, 1, 0});
  return true;
}

Bytes extension_strip(const Device *device, Bytes output) {
  enum { WORD = 4, OP_EXTENSION = 10, SIZE = WORD + (sizeof EXTENSION + WORD - 1) / WORD * WORD };
  Arena *arena = device->job->arena;
  /* An instruction begins with its opcode and its length in words, as two little-endian halves. */
  char binary[SIZE] = {OP_EXTENSION, 0, SIZE / WORD, 0};
  memcpy(binary + WORD, EXTENSION, sizeof EXTENSION);
  const Bytes claim =
      device->assembly ? bytes_of(arena_printf(arena, "\tOpExtension \"%s\"\n", EXTENSION)) : (Bytes){binary, SIZE};
  const char *found = is_lent(device) ? memmem(output.data, output.size, claim.data, claim.size) : NULL;
  if (!found)
    return output;
  const size_t before = (size_t)(found - output.data);
  Text rest = {.arena = arena};
  text_add(&rest, output.data, before);
  text_add(&rest, found + claim.size, output.size - before - claim.size);
  return text_bytes(&rest);
}

/* A back end that turns an extension on has promised that, and the capabilities of vendors that come with it. */
static bool is_promised(const Device *device, const char *name) {
  static const char *const of_vendors[] = {"SPV_*", "*EXT", "*KHR", "*INTEL", "*ALTERA"};
  const Strings promised = device->backend->capabilities;
  return !promised.count || strings_match(promised, name) ||
         (own_flag(device) && strings_match((Strings){(const char **)of_vendors, COUNT(of_vendors), 0}, name));
}

bool extension_check(const Device *device, Strings needs) {
  Diags *diags = device->job->diags;
  const size_t errors = diags->errors;
  EACH (name, needs)
    if (!is_promised(device, *name))
      diag_help(diags,
                diag_error(diags, "unsupported", (Place){0},
                           "the module needs SPIR-V's %s `%s`, which %s does not promise",
                           string_starts(*name, "SPV_") ? "extension" : "capability", *name, device->backend->name),
                "if your driver has it, define a back end that extends `%s` and lists it in `capabilities`",
                device->backend->name);
  return diags->errors == errors;
}
