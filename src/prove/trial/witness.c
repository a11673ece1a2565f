/* Describes an input and what each side did with it, in bits for programs and in words for people. */
#include "prove/execute/evaluate.h"
#include "prove/trial/trial.h"
#include "llvm/module.h"

enum { NEAR = 1 << 23, MOST_SHOWN = 8 };

typedef struct {
  Trial *trial;
  Arena *arena;
  const Input *input;
  Strings names; /* of each leaf */
} Teller;

/* A value in decimal and in bits; either may be empty. */
typedef struct {
  const char *decimal, *bits;
} Spelling;

static const char *name_of(const Trial *trial, unsigned param) {
  const Claim *claim = trial->claim;
  const char *name = claim->param_names
                         ? claim->param_names[param]
                         : module_name_of(LLVMGetParam(LLVMGetNamedFunction(claim->module, claim->host), param));
  return name && *name ? name : arena_printf(trial->arena, "arg%u", param + 1);
}

static Strings names_of(const Trial *trial) {
  const Leaves params = trial->model.params;
  Strings names = {0};
  for (size_t i = 0; i < params.count; i++) {
    const Leaf leaf = params.items[i];
    size_t part = 0, parts = 0;
    for (size_t j = 0; j < params.count; j++) {
      parts += params.items[j].owner == leaf.owner && params.items[j].limb <= 1;
      part = j == i ? parts - 1 : part;
    }
    if (leaf.global)
      PUSH(trial->arena, names, arena_printf(trial->arena, "@%s", module_name_of(leaf.global->variable)));
    else if (parts == 1)
      PUSH(trial->arena, names, name_of(trial, leaf.owner));
    else
      PUSH(trial->arena, names, arena_printf(trial->arena, "%s.%zu", name_of(trial, leaf.owner), part));
  }
  return names;
}

static Spelling spell(const Teller *teller, Leaf leaf, size_t place, Bits bits) {
  const char *signs = teller->trial->claim->signs;
  const NumberFormat format = {leaf.kind == LEAF_POINTER ? ADDRESS_BITS : leaf.width, leaf.kind == LEAF_FLOAT,
                               signs && place < strlen(signs) && signs[place] == 'u', leaf.is_brain};
  return (Spelling){leaf.kind == LEAF_POINTER || leaf.limb ? "" : evaluate_decimal(teller->arena, format, bits),
                    evaluate_hexadecimal(teller->arena, format, bits)};
}

static const char *in_words(const Teller *teller, Spelling value, size_t room) {
  if (!*value.decimal || string_equal(value.decimal, "true") || string_equal(value.decimal, "false"))
    return *value.decimal ? value.decimal : value.bits;
  return arena_printf(teller->arena, "%-*s (%s)", (int)room, value.decimal, value.bits);
}

/* The digits of a limb go before those of the one below. */
static void add_value(const Teller *teller, Strings *values, Leaf leaf, const char *text) {
  const char **below = leaf.limb > 1 ? &values->items[values->count - 1] : NULL;
  const char *digits = below ? strstr(*below, "0x") : NULL;
  if (!below)
    PUSH(teller->arena, *values, text);
  else if (digits && strstr(text, "0x"))
    *below = arena_printf(teller->arena, "%s%s", text, digits + strlen("0x"));
  else if (digits)
    *below = text;
}

/* Relative to the nearest pointer among the arguments. */
static const char *place_of(const Teller *teller, uint64_t address) {
  const Leaves params = teller->trial->model.params;
  const char *text = arena_printf(teller->arena, "0x%llx", (unsigned long long)address);
  uint64_t nearest = NEAR;
  for (size_t i = 0; i < params.count; i++) {
    const uint64_t offset = address - (uint64_t)teller->input->args[i];
    const uint64_t distance = offset < NEAR ? offset : -offset;
    if (params.items[i].kind != LEAF_POINTER || distance >= nearest)
      continue;
    nearest = distance;
    text = offset ? arena_printf(teller->arena, "%s%+lld", teller->names.items[i], (long long)offset)
                  : teller->names.items[i];
  }
  return text;
}

/* Before the run, if `machine` is NULL. */
static const char *contents(const Teller *teller, const Machine *machine, const Touched *range) {
  Text text = {.arena = teller->arena};
  text_printf(&text, "[%s] = 0x", place_of(teller, range->address));
  for (unsigned i = range->size; i-- > 0;) {
    const uint32_t cell = machine ? interpret_final_cell(machine, teller->input, range->address + i)
                                  : interpret_initial_byte(teller->input, range->address + i);
    if (cell >> CELL_POISON & 7)
      return arena_printf(teller->arena, "[%s] = %s", place_of(teller, range->address),
                          cell >> CELL_POISON & 1 ? "poison" : "undef");
    text_printf(&text, "%02x", cell & 0xff);
  }
  return text_string(&text);
}

static bool ends_differently(const Teller *teller, const Touched *range) {
  Machine *const *machines = teller->trial->machines;
  for (unsigned i = 0; i < range->size; i++)
    if ((uint16_t)interpret_final_cell(machines[SIDE_HOST], teller->input, range->address + i) !=
        (uint16_t)interpret_final_cell(machines[SIDE_DEVICE], teller->input, range->address + i))
      return true;
  return false;
}

/* With no machine, the memory that either side reads; else the memory that they leave different. */
static Strings memory_of(const Teller *teller, const Machine *machine) {
  Strings parts = {0};
  for (Side side = 0; side < SIDE_ASSUME; side++)
    EACH (touch, teller->trial->machines[side]->touches) {
      if (parts.count == MOST_SHOWN ||
          (machine ? touch->kind != TOUCH_WRITE || !ends_differently(teller, touch) : !touch_reads(touch->kind)))
        continue;
      const char *part = contents(teller, machine, touch);
      if (!strings_contain(parts, part))
        PUSH(teller->arena, parts, part);
    }
  return parts;
}

static Spelling result_of(const Teller *teller, const Machine *machine, size_t index) {
  const Model *model = &teller->trial->model;
  const ResultLeaf result = machine->results[index];
  if (result.poison || result.undef == UNDEF_WHOLLY)
    return (Spelling){"", result.poison ? "poison" : "undef"};
  const size_t params = LLVMCountParams(LLVMGetNamedFunction(model->claim->module, model->claim->host));
  return spell(teller, model->results.items[index], params + index, result.bits);
}

static const char *fault_of(const Teller *teller, const Machine *device, const Finding *finding) {
  if (device->marks[MARK_FAULT])
    return device->marks[MARK_FAULT];
  if (finding->strays && teller->trial->machines[SIDE_HOST]->end == device->end)
    return arena_printf(teller->arena, "uses the memory at %s, which the host does not, and which may not be there",
                        place_of(teller, finding->stray_address));
  return NULL;
}

static Spelling outcome_of(const Teller *teller, Side side, const Finding *finding) {
  Arena *arena = teller->arena;
  Machine *const *machines = teller->trial->machines;
  const Machine *machine = machines[side];
  const size_t count = teller->trial->model.results.count;
  const bool both_throw = machine->end == END_THROWS && machines[SIDE_HOST]->end == END_THROWS;
  const bool may_fault = machine->end == END_RETURNS || (both_throw && finding->kind == FINDING_DIFFERS);
  const char *fault = side == SIDE_DEVICE && may_fault ? fault_of(teller, machine, finding) : NULL;
  if (fault || machine->end == END_UNDEFINED)
    return (Spelling){arena_printf(arena, "is undefined: it %s", fault ? fault : machine->note), "undefined"};
  if (machine->end != END_RETURNS) {
    const char *text = machine->end == END_THROWS ? arena_printf(arena, "throws %s", machine->note) : "never ends";
    return (Spelling){text, text};
  }
  const bool both_return = machines[SIDE_HOST]->end == machines[SIDE_DEVICE]->end;
  const size_t room = both_return && count == 1 ? strlen(result_of(teller, machines[!side], 0).decimal) : 0;
  Strings words = {0};
  Strings bits = {0};
  for (size_t i = 0; i < count; i++) {
    const Leaf leaf = teller->trial->model.results.items[i];
    add_value(teller, &words, leaf, in_words(teller, result_of(teller, machine, i), room));
    add_value(teller, &bits, leaf, result_of(teller, machine, i).bits);
  }
  Spelling text = {count ? strings_join(arena, words, ", ") : "returns",
                   count ? strings_join(arena, bits, ", ") : "returns"};
  const char *memory = both_return ? strings_join(arena, memory_of(teller, machine), ", ") : "";
  if (*memory)
    text = (Spelling){arena_printf(arena, "%s, and leaves %s", text.decimal, memory),
                      arena_printf(arena, "%s; %s", text.bits, memory)};
  if (side == SIDE_DEVICE && machine->chose[CHOICE_FREE])
    text.decimal = arena_printf(arena, "%s, as it %s", text.decimal, machine->chose[CHOICE_FREE]);
  return text;
}

/* The results that the device took from what its models allow, where those are not what they mean. */
static Strings choices_of(const Teller *teller) {
  const Machine *device = teller->trial->machines[SIDE_DEVICE];
  Strings parts = {0};
  for (size_t i = 0; i < device->chosen.count && i < MOST_SHOWN; i++) {
    const Step *step = device->chosen.items[i].step;
    const Leaf leaf = {step->size ? LEAF_FLOAT : LEAF_INTEGER,
                       .width = device->flow->registers.items[step->in[1]].width};
    const Spelling value = spell(teller, leaf, SIZE_MAX, device->chosen.items[i].value);
    PUSH(teller->arena, parts, arena_printf(teller->arena, "`%s` gives %s", step->note, in_words(teller, value, 0)));
  }
  return parts;
}

/* What each unknown function was taken to do, in the calls that a side made. */
static const char *answers_of(const Teller *teller, const Machine *machine) {
  Text text = {.arena = teller->arena};
  const Call *call = machine->calls.items;
  EACH (answer, machine->answers) {
    const Step *step = answer->step;
    if (step->variant) {
      const Leaf leaf = {step->is_float ? LEAF_FLOAT : LEAF_INTEGER,
                         .width = machine->flow->registers.items[step->out].width};
      const Answered *ending = answer - step->variant;
      if (!(ending->value & ENDING_THROWS) || machine->end == END_RETURNS ||
          call < machine->calls.items + machine->calls.count)
        text_printf(&text, step->variant == 1 ? " = %s" : " and %s",
                    spell(teller, leaf, SIZE_MAX, answer->value).decimal);
      continue;
    }
    if (call - machine->calls.items == MOST_SHOWN)
      return arena_printf(teller->arena, "%s, ...", text_string(&text));
    Strings args = {0};
    for (const Passed *at = machine->passed.items + call->first; at < machine->passed.items + call->end; at++) {
      const NumberFormat format = {.width = at->width == POINTER_BITS ? ADDRESS_BITS : at->width};
      PUSH(teller->arena, args, at->poison ? "poison" : evaluate_hexadecimal(teller->arena, format, at->bits));
    }
    text_printf(&text, "%s%s(%s)", text.size ? ", " : "", step->note, strings_join(teller->arena, args, ", "));
    call++;
  }
  return text.size ? text_string(&text) : "nothing";
}

const Witness *witness_of_input(Trial *trial, const Input *input) {
  Arena *arena = trial->arena;
  const Teller teller = {trial, arena, input, names_of(trial)};
  Strings args = {0};
  Strings words = {0};
  for (size_t i = 0; i < trial->model.params.count; i++) {
    const Leaf leaf = trial->model.params.items[i];
    const Spelling value = spell(&teller, leaf, leaf.owner, input->args[i]);
    if (!leaf.global)
      add_value(&teller, &args, leaf, value.bits);
    const char *text = leaf.limb ? args.items[args.count - 1] : in_words(&teller, value, 0);
    words.count -= leaf.limb > 1;
    PUSH(arena, words, arena_printf(arena, "%s = %s", teller.names.items[i], text));
  }
  const Strings memory = memory_of(&teller, NULL);
  Text detail = {.arena = arena};
  text_printf(&detail, "for    %s", words.count ? strings_join(arena, words, ", ") : "no arguments");
  if (memory.count)
    text_printf(&detail, "\nwith   %s", strings_join(arena, memory, ", "));
  const Witness witness = {{.args = strings_terminated(arena, args)}, text_string(&detail)};
  return arena_copy(arena, &witness, sizeof witness);
}

const Witness *witness_of(Trial *trial, const Input *input, const Finding *finding) {
  Arena *arena = trial->arena;
  const Teller teller = {trial, arena, input, names_of(trial)};
  const Witness *given = witness_of_input(trial, input);
  const Spelling host = outcome_of(&teller, SIDE_HOST, finding);
  const Spelling device = outcome_of(&teller, SIDE_DEVICE, finding);
  Text detail = {.arena = arena};
  text_printf(&detail, "%s\n", given->detail);
  const Intrusion *store = &input->intrusion;
  if (store->size)
    text_printf(&detail, "while  another thread stores [%s] %s 0x%0*llx before the device's access number %zu\n",
                place_of(&teller, store->address), store->adds ? "+=" : "=", 2 * (int)store->size,
                (unsigned long long)store->value, store->before + 1);
  const Strings choices = choices_of(&teller);
  if (choices.count)
    text_printf(&detail, "where  %s\n", strings_join(arena, choices, ", "));
  if (trial->machines[SIDE_HOST]->calls.count || trial->machines[SIDE_DEVICE]->calls.count)
    text_printf(&detail, "where  the host calls %s\nand    the device calls %s\n",
                answers_of(&teller, trial->machines[SIDE_HOST]), answers_of(&teller, trial->machines[SIDE_DEVICE]));
  text_printf(&detail, "host   %s%s\ndevice %s", host.decimal,
              store->size ? ", if that store comes last; no other timing gives what the device does" : "",
              device.decimal);
  if (finding->kind == FINDING_DIFFERS && finding->distance > trial->claim->ulp)
    text_printf(&detail, "\nerror  %llu ulp", (unsigned long long)finding->distance);
  const Witness witness = {{given->bits.args, host.bits, device.bits}, text_string(&detail)};
  return arena_copy(arena, &witness, sizeof witness);
}
