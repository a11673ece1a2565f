/* What becomes of claims when a method or a runner misbehaves. The methods here go by the claim's label. */
#include "../prover/fixture.h"

#include "check/verdict.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WAIT_MICROSECONDS = 2200000 };

static void misbehave(Trial *trial) {
  const char *label = trial->claim->label;
  const size_t too_much = (size_t)1100 << 20;
  if (string_equal(label, "grows") &&
      mmap(NULL, too_much, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
    return;
  if (string_equal(label, "dies with the next"))
    atomic_fetch_add((atomic_size_t *)&trial->pool->taken, 1);
  if (string_starts(label, "dies"))
    (void)raise(SIGKILL);
  if (string_equal(label, "waits")) /* as if other programs had the processors */
    usleep(WAIT_MICROSECONDS);
  while (string_equal(label, "grows"))
    pause();
  for (volatile bool spins = string_equal(label, "spins"); spins;)
    continue;
  trial->verdict.kind = VERDICT_PROVED;
  trial->verdict.inputs = (uint64_t)getpid();
}

static const Verdict *decide(Fixture *f, const Method *method, double timeout, const char *const *labels,
                             size_t count) {
  Claim *claims = NEW_ARRAY(&f->arena, Claim, count);
  for (size_t i = 0; i < count; i++) {
    claims[i] = claim_of(f, arena_printf(&f->arena, "define i32 @src() {\nret i32 %zu\n}\ndeclare i32 @tgt()\n", i));
    claims[i].label = labels[i];
  }
  return runners_decide(&f->job, &(ProveOptions){.timeout = timeout, .jobs = 1}, claims, count,
                        (const Method *[]){method, NULL});
}

static const Method IN_THE_RUNNER = {"odd", .glance = misbehave};
static const Method APART = {"odd", .run = misbehave, .share = 1};

static void claims_share_a_runner_until_it_dies(void **state) {
  const Verdict *verdicts =
      decide(*state, &IN_THE_RUNNER, 100, (const char *[]){"behaves", "behaves", "dies", "behaves", "dies"}, 5);
  assert_int_equal(verdicts[0].inputs, verdicts[1].inputs);
  assert_string_equal(verdicts[2].reason, "the prover was ended by SIGKILL");
  assert_int_equal(verdicts[3].kind, VERDICT_PROVED);
  assert_int_not_equal(verdicts[3].inputs, verdicts[1].inputs);
  assert_int_equal(verdicts[4].kind, VERDICT_UNVERIFIABLE);
}

static void a_claim_that_a_runner_took_with_it_is_decided(void **state) {
  const Verdict *verdicts = decide(*state, &IN_THE_RUNNER, 100, (const char *[]){"dies with the next", "behaves"}, 2);
  assert_string_equal(verdicts[0].reason, "the prover was ended by SIGKILL");
  assert_int_equal(verdicts[1].kind, VERDICT_PROVED);
}

static void a_runner_that_spins_is_replaced(void **state) {
  const Verdict *verdicts = decide(*state, &IN_THE_RUNNER, 0.5, (const char *[]){"spins", "behaves"}, 2);
  assert_string_equal(verdicts[0].reason, "the prover did not end within 2.5 s");
  assert_int_equal(verdicts[1].kind, VERDICT_PROVED);
}

static void only_processor_time_is_charged(void **state) {
  const Verdict *verdicts = decide(*state, &APART, 0.1, (const char *[]){"waits", "spins"}, 2);
  assert_int_equal(verdicts[0].kind, VERDICT_PROVED);
  assert_string_equal(verdicts[1].reason, "no method decided it within 0.1 s");
  assert_true(verdicts[1].unfinished);
}

static void sleep_for_ever(const Caller *caller, void *data) {
  (void)caller;
  while (!data)
    pause();
}

static void a_process_that_does_nothing_is_ended(void **state) {
  Fixture *f = *state;
  const Child *child =
      child_run(&f->arena, &f->caller, sleep_for_ever, NULL, (ChildLimits){.idle_seconds = 0.2}, &(Bytes){0});
  assert_string_equal(child_failure(child), "did nothing for 0.2 s");
}

static void a_gibibyte_is_the_limit(void **state) {
  const char *const labels[] = {"grows", "behaves"};
  const Verdict *verdicts = decide(*state, &APART, 100, labels, 2);
  assert_string_equal(verdicts[0].reason, "no method could decide it; the method `odd` ran out of memory");
  assert_int_equal(verdicts[1].kind, VERDICT_PROVED);
  verdicts = decide(*state, &IN_THE_RUNNER, 100, labels, 2);
  assert_string_equal(verdicts[0].reason, "the prover ran out of memory");
  assert_int_equal(verdicts[1].kind, VERDICT_PROVED);
}

/* A fork for each would make thousands of them quadratic. */
static void an_easy_question_needs_no_process(void **state) {
  Fixture *f = *state;
  const Claim claim =
      claim_of(f, "define i32 @src(i32 %a) {\n%r = mul i32 %a, 3\nret i32 %r\n}\n"
                  "define i32 @tgt(i32 %a) {\n%d = shl i32 %a, 1\n%r = add i32 %d, %a\nret i32 %r\n}\n");
  VEC(const Method *) quick = {0};
  for (const Method *const *method = PROVE_METHODS; *method; method++)
    PUSH(&f->arena, quick,
         arena_copy(&f->arena, &(Method){(*method)->name, .glance = (*method)->glance}, sizeof(Method)));
  PUSH(&f->arena, quick, NULL);
  const Verdict *verdict = runners_decide(&f->job, &(ProveOptions){0}, &claim, 1, quick.items);
  assert_int_equal(verdict->kind, VERDICT_PROVED);
  assert_string_equal(verdict->method, "solver");
}

static void prove_anything(Trial *trial) { trial->verdict.kind = VERDICT_PROVED; }

static void a_cross_check_shows_up_a_false_proof(void **state) {
  static const Method LIAR = {"liar", .glance = prove_anything};
  Fixture *f = *state;
  const Claim claim = claim_of(f, "define i8 @src(i8 %a) {\nret i8 %a\n}\ndefine i8 @tgt(i8 %a) {\nret i8 0\n}\n");
  const Method *const methods[] = {&LIAR, &METHOD_SOLVER, NULL};
  assert_int_equal(runners_decide(&f->job, &(ProveOptions){0}, &claim, 1, methods)->kind, VERDICT_PROVED);
  const Verdict *verdict = cross_check_claims(&f->job, (ProveOptions){0}, &claim, 1, methods);
  foible_verdict entry = {"tgt", "(i8) -> i8", .backends = (const char *[]){NULL}};
  verdict_report(&f->job, &(CheckOptions){.prove.cross_check = true}, verdict, NULL, &entry);
  assert_string_equal(entry.verdict, "refuted");
  assert_string_equal(f->diags.list.items[0]->code, "internal");
  assert_string_equal(f->diags.list.items[0]->message,
                      "the methods disagree on `tgt` (i8) -> i8: it is proved by liar, and refuted by solver");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PROVE_TEST(claims_share_a_runner_until_it_dies),  PROVE_TEST(a_claim_that_a_runner_took_with_it_is_decided),
      PROVE_TEST(a_runner_that_spins_is_replaced),      PROVE_TEST(only_processor_time_is_charged),
      PROVE_TEST(a_process_that_does_nothing_is_ended), PROVE_TEST(a_gibibyte_is_the_limit),
      PROVE_TEST(a_cross_check_shows_up_a_false_proof), PROVE_TEST(an_easy_question_needs_no_process)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
