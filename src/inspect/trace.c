/* `:trace`. Each side is lowered with a call wherever a local gets a value, and compiled for this machine. It runs in a
 * child, and logs to shared memory, so a throw, or a loop that has to be stopped, loses nothing. Code is run only once
 * the prover's model has run it and met nothing undefined. */
#include "inspect/sides.h"

#include "body/body.h"
#include "ir/throw.h"
#include "prove/compiled/jit.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_VALUES = 6, MOST_PROBES = 1 << 14, MOST_PIECES_OF_A_LOCAL = 16, LONGEST_RUN = 1 << 20, MOST_SECONDS = 20 };
enum { WIDEST_LINE = 72, LONGEST_LISTING = 60, LARGEST_BUFFER = 1024, LEAST_ELEMENTS = 4 };

typedef struct {
  Uint128 first[FIRST_VALUES], last;
  uint64_t count;
} Log;

/* One number at one point of a body. */
typedef struct {
  Observation point;
  const char *path;
  const Type *type;
  Log *log;
} Probe;

typedef struct {
  Arena *arena;
  Log *logs;
  VEC(Probe) probes;
  Lowered side;
} Tracer;

static void record(Log *log, uint64_t low, uint64_t high) {
  log->last = (Uint128)high << 64 | low;
  if (log->count < FIRST_VALUES)
    log->first[log->count] = log->last;
  if (++log->count == LONGEST_RUN)
    _exit(0);
}

static void end_run(void) { _exit(0); }

static void add_probe(Tracer *tracer, LLVMBuilderRef builder, const Observation *point, Piece piece) {
  LLVMContextRef context = LLVMGetBuilderContext(builder);
  LLVMTypeRef word = LLVMInt64TypeInContext(context);
  LLVMTypeRef wide = LLVMInt128TypeInContext(context);
  if (tracer->probes.count == MOST_PROBES)
    return;
  Log *log = &tracer->logs[tracer->probes.count];
  PUSH(tracer->arena, tracer->probes, {*point, piece.path, piece.type, log});
  LLVMValueRef bits = piece.value && !piece.type->element ? piece.value : LLVMConstNull(wide);
  if (piece.value && piece.type->kind == TYPE_FLOAT)
    bits = LLVMBuildBitCast(builder, bits, LLVMIntTypeInContext(context, piece.type->bits), "");
  bits = LLVMBuildZExt(builder, bits, wide, "");
  LLVMValueRef args[] = {
      jit_address(context, log), LLVMBuildTrunc(builder, bits, word, ""),
      LLVMBuildTrunc(builder, LLVMBuildLShr(builder, bits, LLVMConstInt(wide, 64, false), ""), word, "")};
  jit_build_call(builder, (JitFunction)record, LLVMVoidTypeInContext(context), args, COUNT(args));
}

static void observe(void *observer, LLVMBuilderRef builder, const Observation *point) {
  Tracer *tracer = observer;
  Pieces pieces = {0};
  if (point->thrown)
    add_probe(tracer, builder, point, (Piece){.path = ""});
  else if (point->value && !string_equal(point->local, "_"))
    sides_split(tracer->arena, builder, (Piece){point->local ? point->local : "", point->type, point->value}, &pieces);
  for (size_t i = 0; i < pieces.count && i < MOST_PIECES_OF_A_LOCAL; i++)
    add_probe(tracer, builder, point, pieces.items[i]);
}

/* Makes a throw end the child, and adds "foible.run", which drops the harness's result. */
static void complete_module(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMTypeRef nothing = LLVMVoidTypeInContext(context);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
    if (LLVMIsDeclaration(function) && module_has_attribute(function, MODULE_FUNCTION_INDEX, "noreturn") &&
        !LLVMGetIntrinsicID(function)) {
      LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
      jit_build_call(builder, end_run, nothing, NULL, 0);
      LLVMBuildUnreachable(builder);
    }
  LLVMValueRef harness = LLVMGetNamedFunction(module, HARNESS);
  LLVMValueRef run = LLVMAddFunction(module, "foible.run", LLVMFunctionType(nothing, NULL, 0, false));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, run, ""));
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(harness), harness, NULL, 0, "");
  LLVMBuildRetVoid(builder);
}

CALLS_JIT static void run(const Caller *caller, void *data) {
  const Tracer *tracer = data;
  JitFunction function = NULL;
  complete_module(tracer->side.module);
  const char *problem =
      jit_load(tracer->arena, tracer->side.module, NULL, (const char *[]){"foible.run"}, 1, &function);
  if (problem)
    child_send(caller, 0, bytes_of(problem));
  else
    function();
}

static const char *values_of(Arena *arena, const Probe *probe) {
  const Log *log = probe->log;
  if (probe->type->element)
    return "a pointer";
  if (log->count == 1)
    return sides_spell(arena, probe->type, log->last);
  Text text = {.arena = arena};
  for (size_t i = 0; i + 1 < log->count && i < FIRST_VALUES; i++)
    text_printf(&text, "%s, ", evaluate_decimal(arena, sides_format(probe->type), log->first[i]));
  text_printf(&text, "%s%s", log->count > FIRST_VALUES + 1 ? "... " : "", sides_spell(arena, probe->type, log->last));
  if (log->count > FIRST_VALUES + 1)
    text_printf(&text, ", %llu values", (unsigned long long)log->count);
  return text_string(&text);
}

static const char *describe(Arena *arena, const Probe *probe) {
  if (probe->point.thrown)
    return arena_printf(arena, "throws %s", probe->point.thrown);
  return arena_printf(arena, "%s%s%s %s",
                      probe->point.local ? ""
                      : *probe->path     ? "returns "
                                         : "returns",
                      probe->path, *probe->path ? " =" : "", values_of(arena, probe));
}

/* The line without `indent` of its leading blanks, cut to a width. */
static const char *excerpt(Arena *arena, Bytes line, size_t indent) {
  char *text = arena_copy(arena, line.data, line.size);
  for (char *tab = text; (tab = strchr(tab, '\t'));)
    *tab = ' ';
  text += strspn(text, " ") < indent ? strspn(text, " ") : indent;
  if (strlen(text) <= WIDEST_LINE)
    return text;
  int kept = WIDEST_LINE - 3;
  while (kept && (text[kept] & 0xc0) == 0x80)
    kept--;
  return arena_printf(arena, "%.*s...", kept, text);
}

static void list_function(const Tracer *tracer, const Function *function, Rows *rows) {
  Arena *arena = tracer->arena;
  const Source *source = function->source;
  const int first = source_place(source, function->start).line;
  const int last = source_place(source, function->end).line;
  const size_t indent = strspn(source_line(source, first).data, " \t");
  for (int line = first; line <= last; line++) {
    const char *code = arena_printf(arena, "%5d | %s", line, excerpt(arena, source_line(source, line), indent));
    const size_t before = rows->count;
    EACH (probe, tracer->probes)
      if (probe->log->count && probe->point.function == function &&
          source_place(source, probe->point.at ? probe->point.at : function->start).line == line)
        ROW(arena, *rows, rows->count == before ? code : "      |", describe(arena, probe));
    if (rows->count == before && last - first < LONGEST_LISTING)
      ROW(arena, *rows, code);
  }
}

static void list_side(Inspection *inspection, const Tracer *tracer, Part part) {
  Arena *arena = tracer->arena;
  Table listed = {0};
  EACH (probe, tracer->probes) {
    const Function *function = probe->point.function;
    if (!probe->log->count || table_get_at(&listed, function))
      continue;
    const char *name = function->name ? function->name : probe->point.quirk ? probe->point.quirk->name : "?";
    text_printf(&inspection->text, "%s%s%s, in %s\n", sides_names[part], listed.count ? " calls " : "",
                listed.count ? name : "", function->source->name);
    table_put_at(arena, &listed, function, probe);
    Rows rows = {0};
    list_function(tracer, function, &rows);
    inspect_columns(&inspection->text, "", rows);
  }
}

static void trace_side(Inspection *inspection, const Outcome *outcome, Strings args, Part part) {
  Job *job = inspection->job;
  const EvaluationKind kind = outcome->sides[part].kind;
  const Check *check = outcome->check;
  const Impl *impl = part == PART_HOST ? check->quirk->host : select_device(check->quirk, check->selection->backend);
  if (!impl || impl->kind != IMPL_LUA || kind == EVALUATION_UNKNOWN || kind == EVALUATION_UNDEFINED) {
    text_printf(&inspection->text, "%s: %s\n", sides_names[part],
                impl && impl->kind == IMPL_LUA ? sides_failure(job->arena, &outcome->sides[part])
                                               : "not written in Lua, so it has no locals to show");
    return;
  }
  Tracer tracer = {
      .arena = job->arena,
      .logs = mmap(NULL, MOST_PROBES * sizeof(Log), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
  if (tracer.logs == MAP_FAILED)
    heap_fail(job->arena->heap);
  tracer.side =
      sides_lower(inspection, check, part, (LowerOptions){.for_proof = true, .observe = observe, .observer = &tracer});
  harness_build(job->arena, check, &tracer.side, args);
  Bytes problem = {0};
  child_run(job->arena, job->caller, run, &tracer, (ChildLimits){.seconds = MOST_SECONDS}, &problem);
  const size_t before = inspection->text.size;
  list_side(inspection, &tracer, part);
  if (inspection->text.size == before)
    text_printf(&inspection->text, "%s: cannot be compiled for this machine%s%.*s\n", sides_names[part],
                problem.size ? ": " : "", (int)problem.size, problem.size ? problem.data : "");
}

static void show(Inspection *inspection, const Outcome *outcome, Strings args, const char *origin) {
  Arena *arena = inspection->job->arena;
  text_printf(&inspection->text, "%s%s%s%s\n", inspect_title(arena, outcome->check),
              outcome->harness.inputs.count ? ", for " : "", origin,
              strings_join(arena, outcome->harness.inputs, ", "));
  for (Part part = PART_HOST; part <= PART_DEVICE; part++)
    trace_side(inspection, outcome, args, part);
  call_show(inspection, outcome);
}

static const Witness *witness_of(const Check *check) {
  const Verdict *verdict = check->verdict;
  return !verdict ? NULL : verdict->counterexample ? verdict->counterexample : verdict->worst;
}

/* The memory that a counterexample reads is in its text, as "[p+4] = 0x0001" with the highest byte first. */
static size_t read_memory(Arena *arena, const char *detail, const char *name, uint8_t bytes[LARGEST_BUFFER]) {
  const char *line = strstr(detail, "\nwith ");
  const char *start = arena_printf(arena, "[%s", name);
  size_t used = 0;
  for (const char *at = line ? arena_copy(arena, line + 1, strcspn(line + 1, "\n")) : ""; (at = strstr(at, start));) {
    char *end = NULL;
    at += strlen(start);
    const unsigned long offset = strtoul(at, &end, 10);
    if (!strchr("+]", *at) || !string_starts(end, "] = 0x") || offset >= LARGEST_BUFFER)
      continue;
    const char *digits = end + strlen("] = 0x");
    const size_t size = strspn(digits, "0123456789abcdef") / 2;
    for (size_t i = 0; i < size && offset + i < LARGEST_BUFFER; i++) {
      bytes[offset + i] = (uint8_t)strtoul(arena_copy(arena, digits + 2 * (size - 1 - i), 2), NULL, 16);
      used = offset + i + 1 > used ? offset + i + 1 : used;
    }
  }
  return used;
}

static const char *buffer_of(Arena *arena, const Witness *witness, const char *name, const Type *element) {
  uint8_t bytes[LARGEST_BUFFER] = {0};
  const size_t used = read_memory(arena, witness->detail, name, bytes);
  Text text = {.arena = arena};
  for (size_t at = 0; (at < used || at < LEAST_ELEMENTS * element->size) && at + element->size <= LARGEST_BUFFER;
       at += element->size) {
    Uint128 bits = 0;
    for (size_t i = element->size; i-- > 0;)
      bits = bits << 8 | bytes[at + i];
    text_printf(&text, " %s",
                evaluate_hexadecimal(arena, sides_format(element), element == &type_bool ? bits != 0 : bits));
  }
  return arena_printf(arena, "[%s]", text_string(&text));
}

static size_t count_numbers(const Type *type) {
  size_t count = type->lane ? type->length : type->kind != TYPE_STRUCT;
  EACH (field, type->fields)
    count += count_numbers(field->type);
  return count;
}

/* A witness gives a pointer as an address, where a call needs a buffer. */
static Strings arguments_of(Arena *arena, const Check *check, const Witness *witness) {
  const Strings args = strings_copy(arena, witness->bits.args);
  const Signature *signature = check->quirk->signature;
  for (size_t i = 0, at = 0; signature && i < signature->params.count && at < args.count; i++) {
    const Type *type = signature->params.items[i];
    if (type->kind == TYPE_POINTER && type->element->bits)
      args.items[at] = buffer_of(arena, witness, sides_param_name(arena, check, i), type->element);
    at += count_numbers(type);
  }
  return args;
}

static void trace_witness(Inspection *inspection, Checks subjects) {
  Job *job = inspection->job;
  const Check *chosen = subjects.items;
  for (size_t i = subjects.count; i-- > 0;)
    if (witness_of(&subjects.items[i]) && (!witness_of(chosen) || subjects.items[i].verdict->counterexample))
      chosen = &subjects.items[i];
  const Witness *witness = witness_of(chosen);
  const Strings args = witness ? arguments_of(job->arena, chosen, witness) : (Strings){0};
  Outcome outcome;
  const bool has_pointers = witness && strchr(strings_join(job->arena, args, ""), '[');
  const bool called = call_both(inspection, chosen, args, &outcome);
  /* Buffers of their own cannot show what takes pointers that overlap, or memory that is missing. */
  if (called && (!has_pointers || call_differs(job->arena, &outcome))) {
    show(inspection, &outcome, args,
         !args.count                       ? ""
         : chosen->verdict->counterexample ? "the counterexample "
                                           : "its largest error, at ");
  } else if (called || outcome.harness.problem) {
    const char *name = chosen->quirk->name;
    Diagnostic *error = diag_misuse(job->diags, "usage", NULL,
                                    witness ? "the memory of the counterexample of `%s` cannot be laid out as buffers"
                                            : "`%s` has no counterexample to trace",
                                    name);
    error->detail = witness ? witness->detail : NULL;
    diag_help(job->diags, error, "give values for %s, as in `:trace %s VALUE...`", inspect_signature(chosen->quirk),
              name);
  }
}

static void show_given(Inspection *inspection, const Outcome *outcome) {
  show(inspection, outcome, inspection->args, "");
}

void inspect_trace(Inspection *inspection) {
  const Checks subjects = inspection->args.count ? (Checks){0} : inspect_subjects(inspection, true);
  if (inspection->args.count)
    call_each(inspection, true, show_given);
  else if (subjects.count)
    trace_witness(inspection, subjects);
}
