/* Calls are interpreted, which starts sooner than code could be compiled and sees what is undefined. */
#include "prove/execute/evaluate.h"

#include "ir/floats.h"
#include "prove/execute/interpret.h"
#include "prove/execute/real_text.h"
#include "llvm/module.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { FUEL = 20000000, MOST_SECONDS = 30 };
#define MOST_MEMORY ((size_t)1 << 30)

typedef struct {
  Arena *arena;
  Claim claim;
  const Uint128 *args;
  size_t count;
} Batch;

static Evaluation outcome_of(const Machine *machine) {
  static const EvaluationKind KINDS[] = {[END_RETURNS] = EVALUATION_RETURNS,     [END_THROWS] = EVALUATION_THROWS,
                                         [END_UNDEFINED] = EVALUATION_UNDEFINED, [END_FOREVER] = EVALUATION_ENDLESS,
                                         [END_STUCK] = EVALUATION_UNKNOWN,       [END_BEYOND] = EVALUATION_ENDLESS};
  Evaluation evaluation = {
      .kind = KINDS[machine->end], .text = machine->note, .open = machine->choice_count || machine->marks[MARK_VAGUE]};
  for (size_t i = 0; machine->end == END_RETURNS && i < machine->flow->results.count; i++)
    if (machine->results[i].poison || machine->results[i].undef)
      evaluation = (Evaluation){.kind = EVALUATION_UNDEFINED,
                                .text = machine->results[i].poison ? "returns poison" : "returns undef"};
  bool has_pointers = machine->touches.count;
  EACH (leaf, machine->model->results)
    has_pointers |= leaf->kind == LEAF_POINTER && machine->end == END_RETURNS;
  return has_pointers ? (Evaluation){.kind = EVALUATION_UNKNOWN, .text = "uses the caller's memory"} : evaluation;
}

/* Each call is a message, so that those before a slow one are not lost with it. */
static void run_batch(const Caller *caller, void *data) {
  const Batch *batch = data;
  Model model;
  const char *problem = model_build(batch->arena, &batch->claim, &model);
  Machine *machine = problem ? NULL : interpret_machine(batch->arena, &model, SIDE_HOST);
  const Input input = {.args = NEW_ARRAY(batch->arena, Bits, model.params.count)};
  Text wire = {.arena = batch->arena};
  for (size_t call = 0; call < batch->count; call++) {
    Evaluation evaluation = {.kind = EVALUATION_UNKNOWN, .text = "has a type that is not modelled"};
    if (machine) {
      for (size_t i = 0; i < model.params.count; i++)
        input.args[i] =
            batch->args[call * model.params.count + i] &
            bits_mask(model.params.items[i].kind == LEAF_POINTER ? ADDRESS_BITS : model.params.items[i].width);
      interpret(machine, &input, (BitsList){0}, 0, FUEL);
      evaluation = outcome_of(machine);
    }
    wire.size = 0;
    wire_put(&wire, evaluation.kind);
    wire_put(&wire, evaluation.open);
    wire_put_string(&wire, evaluation.text);
    for (size_t i = 0; machine && evaluation.kind == EVALUATION_RETURNS && i < model.results.count; i++) {
      wire_put(&wire, (uint64_t)(machine->results[i].bits >> 64));
      wire_put(&wire, (uint64_t)machine->results[i].bits);
    }
    child_send(caller, 0, text_bytes(&wire));
  }
}

static Evaluation read_evaluation(Arena *arena, Bytes message) {
  WireReader reader = {arena, message, false};
  Evaluation evaluation = {.kind = (EvaluationKind)wire_get(&reader)};
  evaluation.open = wire_get(&reader);
  evaluation.text = wire_get_string(&reader);
  BitsList results = {0};
  while (reader.rest.size && !reader.damaged) {
    const Bits high = wire_get(&reader);
    PUSH(arena, results, high << 64 | wire_get(&reader));
  }
  evaluation.results = results.items;
  evaluation.result_count = results.count;
  return evaluation;
}

Evaluation *evaluate_calls(Job *job, LLVMModuleRef module, const char *function, const Uint128 *args, size_t count) {
  Evaluation *evaluations = NEW_ARRAY(job->arena, Evaluation, count);
  Batch batch = {job->arena, {.module = module, .host = function}, args, count};
  Child *child = child_start(
      job->arena, run_batch, &batch,
      (ChildLimits){.memory = MOST_MEMORY, .processor_seconds = MOST_SECONDS, .idle_seconds = MOST_SECONDS});
  size_t done = 0;
  for (ChildEvent event; (event = child_wait(&child, 1, job->caller, 0)).kind == CHILD_MESSAGE;)
    evaluations[done++] = read_evaluation(job->arena, event.payload);
  for (; done < count; done++)
    evaluations[done] =
        (Evaluation){.kind = child_state(child) == CHILD_TIMED_OUT ? EVALUATION_ENDLESS : EVALUATION_UNKNOWN,
                     .text = child_failure(child)};
  return evaluations;
}

/* ---- Numbers as text ---- */

bool evaluate_format_of(LLVMTypeRef type, bool is_unsigned, NumberFormat *format) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  const Type *real = floats_type_of(type);
  *format = (NumberFormat){real ? real->bits : 0, .is_float = true, .is_brain = real == &type_bf16};
  if (kind == LLVMIntegerTypeKind)
    *format = (NumberFormat){LLVMGetIntTypeWidth(type), .is_unsigned = is_unsigned};
  return format->width && format->width <= WIDEST;
}

const char *evaluate_decimal(Arena *arena, NumberFormat format, Uint128 bits) {
  bits &= bits_mask(format.width);
  const unsigned real = real_format(format.width, format.is_brain);
  if (format.is_float)
    return real_text_write(arena, real_from_stored(bits, real), real);
  if (format.width == 1)
    return bits ? "true" : "false";
  const bool negative = !format.is_unsigned && (bits & bits_sign(format.width));
  char digits[48] = {0};
  char *at = digits + sizeof digits - 1;
  for (Bits rest = negative ? -bits & bits_mask(format.width) : bits; rest || !*at; rest /= 10)
    *--at = (char)('0' + (int)(rest % 10));
  return arena_printf(arena, "%s%s", negative ? "-" : "", at);
}

const char *evaluate_hexadecimal(Arena *arena, NumberFormat format, Uint128 bits) {
  const int digits = ((int)format.width + 3) / 4;
  bits &= bits_mask(format.width);
  if (digits <= 16)
    return arena_printf(arena, "0x%0*llx", digits, (unsigned long long)bits);
  return arena_printf(arena, "0x%0*llx%016llx", digits - 16, (unsigned long long)(bits >> 64),
                      (unsigned long long)bits);
}

static bool read_digits(const char *text, unsigned base, Bits most, Bits *bits) {
  static const char DIGITS[] = "0123456789abcdef";
  *bits = 0;
  for (const char *at = text; *at; at++) {
    const char *found = memchr(DIGITS, tolower((unsigned char)*at), base);
    const Bits digit = found ? (Bits)(found - DIGITS) : 0;
    if (!found || digit > most || *bits > (most - digit) / base)
      return false;
    *bits = *bits * base + digit;
  }
  return *text;
}

bool evaluate_parse(NumberFormat format, const char *text, Uint128 *bits) {
  const unsigned width = format.width;
  if (string_starts(text, "0x") && !strpbrk(text, ".pP"))
    return read_digits(text + 2, 16, bits_mask(width), bits);
  if (format.is_float) {
    char *end = NULL;
    const unsigned real = real_format(width, format.is_brain);
    *bits = real_to_stored(real_text_read(text, &end, real), real);
    return end != text && !*end;
  }
  if (width == 1) {
    *bits = string_equal(text, "true") || string_equal(text, "1");
    return *bits || string_equal(text, "false") || string_equal(text, "0");
  }
  if (*text != '-')
    return read_digits(text + (*text == '+'), 10, bits_mask(width - !format.is_unsigned), bits);
  const bool fits = read_digits(text + 1, 10, format.is_unsigned ? 0 : bits_sign(width), bits);
  *bits = -*bits & bits_mask(width);
  return fits;
}
