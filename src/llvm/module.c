#include "llvm/module.h"

#include "llvm/bridge.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

/* What the parser says of the constant expressions that older versions wrote. Only in bitcode does it convert them. */
static const char OUTDATED[] = "no longer supported";

const char *module_take_string(Arena *arena, char *message) {
  const char *copy = arena_strdup(arena, message);
  LLVMDisposeMessage(message);
  return copy;
}

static void report_llvm_error(LLVMDiagnosticInfoRef info, void *data) {
  Job *job = data;
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
    diag_error(job->diags, "unsupported", (Place){0}, "LLVM: %s",
               module_take_string(job->arena, LLVMGetDiagInfoDescription(info)));
}

LLVMContextRef module_context(Job *job) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, report_llvm_error, job);
  return context;
}

const char *module_verify(Arena *arena, LLVMModuleRef module) {
  char *message = NULL;
  const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
  const char *complaint = module_take_string(arena, message);
  return broken ? complaint : NULL;
}

static bool is_bitcode(Bytes content) {
  return string_starts(content.data, "BC\xc0\xde") || string_starts(content.data, "\xde\xc0\x17\x0b");
}

ToolOutcome module_assemble(Job *job, unsigned version, bool keeps_types, Bytes text, Bytes *bitcode) {
  const char *const programs[] = {arena_printf(job->arena, "llvm-as-%u", version), NULL};
  const char *const arguments[] = {"-o", "-", keeps_types && version > MODULE_OLDEST ? "-opaque-pointers=0" : NULL,
                                   NULL};
  return tool_run(job, programs, arguments, text, bitcode);
}

/* LLVM's parsers say "NAME:LINE:COLUMN: error: MESSAGE", or "NAME: error: MESSAGE". */
static void report_parse_error(Job *job, const char *name, Bytes content, const char *message) {
  Place place = {.file = name};
  const char *at = string_starts(message, name) ? message + strlen(name) : message;
  if (at[0] == ':' && at[1] != ' ') {
    char *end = NULL;
    place.line = (int)strtol(at + 1, &end, 10);
    place.column = *end == ':' ? (int)strtol(end + 1, NULL, 10) : 0;
  }
  const char *cause = strstr(at, "error: ");
  cause = cause ? cause + strlen("error: ") : at;
  const bool bitcode = is_bitcode(content);
  if (!bitcode && memchr(content.data, 0, content.size)) {
    diag_help(job->diags,
              diag_error(job->diags, "module", (Place){.file = name}, "this is neither LLVM IR nor bitcode"),
              "give a .ll or .bc file, as `clang -emit-llvm` and `rustc --emit llvm-ir` write them");
    return;
  }
  Diagnostic *error = diag_error(job->diags, "module", place, "cannot read this as LLVM %s: %.*s",
                                 bitcode ? "bitcode" : "IR", (int)strcspn(cause, "\n"), cause);
  if (strstr(cause, OUTDATED))
    diag_help(job->diags, error, "give bitcode, or install the `llvm-as-N` of the LLVM that wrote this");
  else
    diag_help(job->diags, error, "check that the file is whole, and that LLVM %d or older wrote it",
              LLVM_VERSION_MAJOR);
}

/* LLVM names a module by the path that it was given, and no output may depend on the working folder. */
static void forget_folder(LLVMModuleRef module, const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  LLVMSetModuleIdentifier(module, name, strlen(name));
  if (string_equal(LLVMGetSourceFileName(module, &(size_t){0}), path))
    LLVMSetSourceFileName(module, name, strlen(name));
}

static LLVMModuleRef parse(Job *job, LLVMContextRef context, const char *name, Bytes content, const char **problem) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(content.data, content.size, name, false);
  LLVMModuleRef module = NULL;
  char *message = NULL;
  const bool failed = LLVMParseIRInContext2(context, buffer, &module, &message);
  LLVMDisposeMemoryBuffer(buffer);
  if (failed)
    *problem = module_take_string(job->arena, message);
  return failed ? NULL : module;
}

/* x86 has aligned an i128 to 16 bytes since LLVM 18. The reader of bitcode says so of older modules too, which would
 * move the members of their structs. */
static void restore_layout(Arena *arena, LLVMModuleRef module, Bytes content) {
  static const char added[] = "-i128:128";
  const char *layout = LLVMGetDataLayoutStr(module), *at = strstr(layout, added);
  if (!at || !string_starts(LLVMGetTarget(module), "x86_64"))
    return;
  const unsigned producer = is_bitcode(content) ? bridge_producer(content.data, content.size) : 0;
  if (is_bitcode(content) ? producer && producer < 18 : !strstr(content.data, added))
    LLVMSetDataLayout(module, arena_printf(arena, "%.*s%s", (int)(at - layout), layout, at + strlen(added)));
}

LLVMModuleRef module_parse(Job *job, LLVMContextRef context, const char *name, Bytes content) {
  const char *problem = "";
  LLVMModuleRef module = parse(job, context, name, content, &problem);
  for (unsigned version = MODULE_OLDEST; !module && strstr(problem, OUTDATED) && version < LLVM_VERSION_MAJOR;
       version++) {
    Bytes bitcode;
    if (module_assemble(job, version, false, content, &bitcode) == TOOL_DONE)
      module = parse(job, context, name, bitcode, &problem);
  }
  if (!module) {
    report_parse_error(job, name, content, problem);
    return NULL;
  }
  restore_layout(job->arena, module, content);
  forget_folder(module, name);
  const char *complaint = module_verify(job->arena, module);
  if (!complaint)
    return module;
  diag_error(job->diags, "module", (Place){.file = name}, "the module fails LLVM's verifier")->detail = complaint;
  return NULL;
}

LLVMModuleRef module_read(Job *job, LLVMContextRef context, const char *path) {
  Bytes content;
  Arena scratch = arena_make(job->arena->heap);
  LLVMModuleRef module = job_read(job, &scratch, path, &content) ? module_parse(job, context, path, content) : NULL;
  arena_free(&scratch);
  return module;
}

const char *module_run_passes(Arena *arena, LLVMModuleRef module, const char *pipeline, void *machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (!error)
    return NULL;
  char *message = LLVMGetErrorMessage(error);
  const char *copy = arena_strdup(arena, message);
  LLVMDisposeErrorMessage(message);
  return copy;
}

void module_run_passes_on(LLVMValueRef function, const char *pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMConsumeError(LLVMRunPassesOnFunction(function, pipeline, NULL, options));
  LLVMDisposePassBuilderOptions(options);
}

const char *module_name_of(LLVMValueRef value) {
  size_t length = 0;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

LLVMValueRef module_callee(LLVMValueRef instruction) {
  const bool calls = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
  return calls ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

static unsigned attribute_kind(const char *name) { return LLVMGetEnumAttributeKindForName(name, strlen(name)); }

void module_add_attribute(LLVMValueRef target, LLVMAttributeIndex index, const char *name) {
  LLVMAttributeRef attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(target)), attribute_kind(name), 0);
  if (LLVMIsAFunction(target))
    LLVMAddAttributeAtIndex(target, index, attribute);
  else
    LLVMAddCallSiteAttribute(target, index, attribute);
}

bool module_has_attribute(LLVMValueRef target, LLVMAttributeIndex index, const char *name) {
  const unsigned kind = attribute_kind(name);
  return LLVMIsAFunction(target) ? LLVMGetEnumAttributeAtIndex(target, index, kind)
                                 : LLVMGetCallSiteEnumAttribute(target, index, kind);
}

enum { MOST_OVERLOADS = 3, MOST_CANDIDATES = 8 };

/* The C API cannot say which types an intrinsic is overloaded on, so try those of the signature, fewest first. A type
 * that no signature has fills the other places, and spoils the match if the intrinsic uses it. */
LLVMValueRef module_intrinsic(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
  const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  LLVMContextRef context = LLVMGetModuleContext(module);
  if (!id || LLVMCountParamTypes(type) >= MOST_CANDIDATES)
    return NULL;
  LLVMTypeRef candidates[MOST_CANDIDATES] = {LLVMGetReturnType(type)};
  /* Of several results the last may have a type of its own, as llvm.frexp's exponent has. */
  if (LLVMGetTypeKind(candidates[0]) == LLVMStructTypeKind && LLVMCountStructElementTypes(candidates[0]))
    candidates[0] = LLVMStructGetTypeAtIndex(candidates[0], LLVMCountStructElementTypes(candidates[0]) - 1);
  LLVMGetParamTypes(type, candidates + 1);
  const size_t choices = LLVMCountParamTypes(type) + 1;
  LLVMTypeRef filler = LLVMVectorType(LLVMIntTypeInContext(context, 6), 2);
  for (size_t count = 0, combinations = 1; count <= MOST_OVERLOADS; count++, combinations *= choices)
    for (size_t combination = 0; combination < combinations; combination++) {
      LLVMTypeRef overloads[MOST_CANDIDATES];
      for (size_t i = 0, rest = combination; i < MOST_CANDIDATES; i++, rest /= choices)
        overloads[i] = i < count ? candidates[rest % choices] : filler;
      if (LLVMIntrinsicGetType(context, id, overloads, MOST_CANDIDATES) != type)
        continue;
      LLVMValueRef function = LLVMGetIntrinsicDeclaration(module, id, overloads, count);
      const char *full_name = module_name_of(function);
      return string_starts(full_name, name) && strchr(".", full_name[strlen(name)]) ? function : NULL;
    }
  return NULL;
}
