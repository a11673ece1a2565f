/* Operations on integers of several limbs, against LLVM's constant folder. */
#include "../prover/fixture.h"

#include "prove/execute/interpret.h"
#include "llvm/bridge.h"
#include "llvm/edit.h"

/* A and B are operands, S a count to shift by, and T the type. */
static const char *const OPERATIONS[] = {"%r = add T A, B",
                                         "%r = sub T A, B",
                                         "%r = mul T A, B",
                                         "%r = udiv T A, B",
                                         "%r = urem T A, B",
                                         "%r = sdiv T A, B",
                                         "%r = srem T A, B",
                                         "%r = xor T A, B",
                                         "%r = shl T A, S",
                                         "%r = lshr T A, S",
                                         "%r = ashr T A, S",
                                         "%c = icmp ule T A, B | %r = sext i1 %c to T",
                                         "%c = icmp sgt T A, B | %r = zext i1 %c to T",
                                         "%c = icmp ne T A, B | %r = zext i1 %c to T",
                                         "%c = trunc T A to i100 | %r = sext i100 %c to T",
                                         "%c = sext T A to i700 | %d = lshr i700 %c, 70 | %r = trunc i700 %d to T",
                                         "%r = call T @llvm.smin(T A, T B)",
                                         "%r = call T @llvm.umax(T A, T B)",
                                         "%r = call T @llvm.abs(T A, i1 true)",
                                         "%r = call T @llvm.ctpop(T A)",
                                         "%r = call T @llvm.ctlz(T A, i1 false)",
                                         "%r = call T @llvm.cttz(T A, i1 true)",
                                         "%p = call {T, i1} @llvm.smul.with.overflow(T A, T B) | FLAG",
                                         "%p = call {T, i1} @llvm.umul.with.overflow(T A, T B) | FLAG",
                                         "%p = call {T, i1} @llvm.sadd.with.overflow(T A, T B) | FLAG",
                                         "%p = call {T, i1} @llvm.usub.with.overflow(T A, T B) | FLAG"};

/* Runs of zeros and of ones, or noise, in as many bits as it takes. */
static const char *some_number(Fixture *f, unsigned width) {
  static const char *const STYLES[] = {"0000000000000001", "ffffffffffffffff", "0123456789abcdef"};
  const unsigned digits = (width + 3) / 4, length = draw(f) % 2 ? digits : 1 + (unsigned)(draw(f) % digits);
  const char *style = STYLES[draw(f) % COUNT(STYLES)];
  Text text = {.arena = &f->arena};
  text_printf(&text, "u0x%x", (unsigned)(draw(f) & bits_mask((width - 1) % 4 + 1)));
  const bool is_plain = draw(f) % 2;
  for (unsigned i = 1; i < length; i++)
    text_add(&text, &style[is_plain ? 0 : draw(f) % 16], 1);
  return text_string(&text);
}

static void check_operation(Fixture *f, const char *operation, unsigned width) {
  Arena *arena = &f->arena;
  const char *const parts[][2] = {
      {"FLAG",
       "%v = extractvalue {T, i1} %p, 0 | %o = extractvalue {T, i1} %p, 1 | %w = sext i1 %o to T | %r = xor T %v, %w"},
      {"T", arena_printf(arena, "i%u", width)},
      {"S", arena_printf(arena, "%u", (unsigned)(draw(f) % (width + 2)))},
      {"A", some_number(f, width)},
      {"B", some_number(f, width)},
      {" | ", "\n"}};
  const char *text = arena_printf(arena, "define T @src() { | %s | ret T %%r | }", operation);
  for (size_t i = 0; i < COUNT(parts); i++)
    text = replaced(arena, text, parts[i][0], parts[i][1]);
  Claim claim = claim_of(f, text);
  claim.device = NULL;
  Model model;
  assert_null(model_build(arena, &claim, &model));
  Machine *machine = interpret_machine(arena, &model, SIDE_HOST);
  interpret(machine, &(Input){0}, (BitsList){0}, 0, UINT64_MAX);
  assert_null(module_run_passes(arena, claim.module, "instsimplify", NULL));
  LLVMValueRef folded = LLVMGetOperand(edit_first(LLVMGetNamedFunction(claim.module, "src")), 0);
  for (size_t i = 0; i < model.results.count; i++) {
    const bool is_open = machine->end == END_UNDEFINED || machine->results[i].poison;
    if (LLVMIsPoison(folded)
            ? !is_open
            : is_open || machine->end != END_RETURNS ||
                  machine->results[i].bits != (uint64_t)bridge_integer(folded, (unsigned)i * LIMB_BITS))
      fail_msg("limb %zu differs in\n%s", i, text);
  }
  LLVMDisposeModule(claim.module);
  arena_free(arena);
}

static void each_operation_gives_what_llvm_folds(void **fixture) {
  static const unsigned WIDTHS[] = {129, 192, 255, 256, 321};
  for (size_t i = 0; i < COUNT(OPERATIONS); i++)
    for (size_t round = 0; round < 30; round++)
      check_operation(*fixture, OPERATIONS[i], WIDTHS[round % COUNT(WIDTHS)]);
}

int main(void) {
  const struct CMUnitTest tests[] = {PROVE_TEST(each_operation_gives_what_llvm_folds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
