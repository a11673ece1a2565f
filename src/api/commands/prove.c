/* foible_prove */
#include "api/core/operation.h"
#include "ir/floats.h"

#include "check/verdict.h"
#include "llvm/module.h"

static LLVMValueRef find_side(Job *job, LLVMModuleRef module, const char *path, const char *name, const char *flag) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (function)
    return function;
  Strings defined = {0};
  for (LLVMValueRef other = LLVMGetFirstFunction(module); other; other = LLVMGetNextFunction(other))
    if (!LLVMIsDeclaration(other))
      PUSH(job->arena, defined, module_name_of(other));
  Diagnostic *error =
      diag_error(job->diags, "unresolved", (Place){.file = path}, "the module has no function `%s`", name);
  const char *nearest = strings_nearest(defined, name);
  if (nearest)
    diag_help(job->diags, error, "did you mean `%s`? Name it with %s", nearest, flag);
  else
    diag_help(job->diags, error, "name the function with %s", flag);
  return NULL;
}

static const char *type_text(Arena *arena, LLVMTypeRef type) {
  return floats_type_of(type) ? floats_type_of(type)->name : module_take_string(arena, LLVMPrintTypeToString(type));
}

static const char *signature_of(Arena *arena, LLVMValueRef function) {
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  Strings params = {0};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    PUSH(arena, params, type_text(arena, LLVMTypeOf(LLVMGetParam(function, i))));
  const char *const more = "...";
  if (LLVMIsFunctionVarArg(type))
    PUSH(arena, params, more);
  const bool returns = LLVMGetTypeKind(LLVMGetReturnType(type)) != LLVMVoidTypeKind;
  return arena_printf(arena, "(%s)%s%s", strings_join(arena, params, ", "), returns ? " -> " : "",
                      returns ? type_text(arena, LLVMGetReturnType(type)) : "");
}

/* LLVM's integers have no sign, but a narrow one that is passed `zeroext` was unsigned in its source. */
static const char *signs_of(Arena *arena, LLVMValueRef function) {
  Text signs = {.arena = arena};
  const unsigned count = LLVMCountParams(function);
  for (unsigned i = 1; i <= count + 1; i++)
    text_puts(&signs, module_has_attribute(function, i % (count + 1), "zeroext") ? "u" : "s");
  return text_string(&signs);
}

/* Where a module in text defines the function. */
static Place place_of(Arena *arena, const char *path, Bytes content, const char *name) {
  const char *spelling = arena_printf(arena, "@%s(", name);
  int line = 1;
  for (const char *at = content.data; *at; line++) {
    const size_t length = strcspn(at, "\n");
    if (string_starts(at, "define ") && memmem(at, length, spelling, strlen(spelling)))
      return (Place){path, line, 1};
    at += length + (at[length] != '\0');
  }
  return (Place){.file = path};
}

static void prove(Operation *operation, const void *data) {
  const foible_prove_options *options = data;
  Job *job = &operation->job;
  const char *path = options->module;
  Bytes content;
  if (!path)
    diag_misuse(job->diags, "usage", NULL, "there is no module to prove");
  if (!path || !job_read(job, job->arena, path, &content))
    return;
  Claim claim = {.label = path,
                 .module = module_parse(job, module_context(job), path, content),
                 .host = options->host ? options->host : "src",
                 .device = options->device ? options->device : "tgt",
                 .unroll = options->unroll};
  if (!claim.module)
    return;
  LLVMValueRef host = find_side(job, claim.module, path, claim.host, "--host");
  LLVMValueRef device = find_side(job, claim.module, path, claim.device, "--device");
  if (!host || !device)
    return;
  foible_verdict entry = {.name = claim.device,
                          .signature = signature_of(job->arena, device),
                          .backends = strings_terminated(job->arena, (Strings){0}),
                          .place = place_of(job->arena, path, content, claim.device)};
  if (LLVMGlobalGetValueType(host) != LLVMGlobalGetValueType(device)) {
    diag_help(job->diags,
              diag_error(job->diags, "type", entry.place, "`%s` is %s, but `%s` is %s", claim.device, entry.signature,
                         claim.host, signature_of(job->arena, host)),
              "give both functions one type");
    return;
  }
  if (options->version >= 2)
    operation_check_prover(operation, options->cross_check, options->emit_smt);
  if (job->diags->misused)
    return;
  claim.signs = signs_of(job->arena, host);
  operation->checking.require_proved = options->require_proved;
  operation->results.lists_verdicts = true;
  const Verdict *verdict = prove_claims(job, &operation->checking.prove, &claim, 1);
  VEC(foible_given) given = {0};
  EACH (name, verdict->calls)
    PUSH(job->arena, given, {"call", *name});
  entry.given = given.items;
  entry.given_count = given.count;
  if (verdict_report(job, &operation->checking, verdict, NULL, &entry))
    PUSH(job->arena, operation->results.verdicts, entry);
}

foible_status foible_prove(foible_context *context, const foible_prove_options *options, foible_report **out) {
  return operation_run(context, prove, options, out);
}
