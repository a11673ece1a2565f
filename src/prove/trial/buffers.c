/* Tests of a loop over memory on compiled code, which gets through a hundred times as many long inputs as the
 * interpreter. The buffers lie in a child's own memory, with nothing mapped between them. Compiled code does not show
 * what is undefined, so an input on which the sides differ is only handed to the interpreter. */
#include "prove/compiled/runnable.h"
#include "prove/execute/sample.h"
#include "prove/trial/trial.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { LONGEST_POWER = 18, BYTES_PER_ELEMENT = 16, MARGIN = 4096, INPUTS_PER_SEED = 64, MOST_SUSPECTS = 8 };
enum { STEPS_PER_ELEMENT = 400, LONGEST_MICROSECONDS = 100000, SIGNAL_STACK = 1 << 18 };

typedef struct {
  sigjmp_buf landing;
} Escape;

typedef struct {
  Trial *trial;
  double seconds;
  Runnable runnable;
  Escape *escape;
  unsigned char *base;          /* where the sampler's address 0 lies */
  size_t reach;                 /* of each buffer, to either side of its pointer */
  unsigned char *first, *hosts; /* the buffers at the start, and as the host leaves them */
} Tester;

/* A fault or a loop that does not end is ended as a throw is. The handler finds the way back below its own stack. */
static void on_signal(int number) {
  stack_t own;
  sigaltstack(NULL, &own);
  siglongjmp(((Escape *)own.ss_sp - 1)->landing, number);
}

static unsigned char *buffer_of(const Tester *tester, size_t param) {
  const bool exists = tester->trial->model.params.items[param].kind == LEAF_POINTER;
  return exists ? tester->base + SAMPLE_BUFFERS_APART * (param + 1) - tester->reach : NULL;
}

static End run(Tester *tester, Side side, const Input *input) {
  const size_t size = 2 * tester->reach;
  for (size_t i = 0; i < tester->trial->model.params.count; i++)
    if (buffer_of(tester, i))
      memcpy(buffer_of(tester, i), tester->first + i * size, size);
  volatile End end = END_UNDEFINED;
  if (!sigsetjmp(tester->escape->landing, 1)) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = LONGEST_MICROSECONDS}, NULL);
    end = runnable_returns(&tester->runnable, side, input) ? END_RETURNS : END_THROWS;
  }
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
  return end;
}

static FindingKind compare(Tester *tester, const Input *input, Text *results) {
  const Model *model = &tester->trial->model;
  const size_t size = 2 * tester->reach;
  const End end = run(tester, SIDE_HOST, input);
  if (end == END_UNDEFINED)
    return FINDING_EXCLUDED;
  results->size = 0;
  EACH (leaf, model->results)
    text_add(results, runnable_result(&tester->runnable, *leaf).data, runnable_result(&tester->runnable, *leaf).size);
  for (size_t i = 0; i < model->params.count; i++)
    if (buffer_of(tester, i))
      memcpy(tester->hosts + i * size, buffer_of(tester, i), size);
  bool differs = run(tester, SIDE_DEVICE, input) != end;
  const char *expected = results->data;
  for (size_t i = 0; end == END_RETURNS && i < model->results.count; i++) {
    const Bytes result = runnable_result(&tester->runnable, model->results.items[i]);
    differs |= memcmp(expected, result.data, result.size) != 0;
    expected += result.size;
  }
  for (size_t i = 0; end == END_RETURNS && i < model->params.count; i++)
    differs |= buffer_of(tester, i) && memcmp(tester->hosts + i * size, buffer_of(tester, i), size) != 0;
  return differs ? FINDING_DIFFERS : FINDING_AGREES;
}

static void fill(Tester *tester, uint64_t seed) {
  for (size_t i = 0; i < tester->trial->model.params.count; i++) {
    unsigned char *buffer = buffer_of(tester, i);
    if (buffer)
      mprotect(buffer, 2 * tester->reach, PROT_READ | PROT_WRITE);
    for (size_t at = 0; buffer && at < 2 * tester->reach; at += sizeof seed) {
      const uint64_t word = interpret_seeded_word(seed, (uint64_t)(buffer + at - tester->base));
      memcpy(tester->first + i * 2 * tester->reach + at, &word, sizeof word);
    }
  }
}

/* A message has how many inputs have agreed since the last, and may go on with a length and an input that did not. */
static void test_lengths(const Caller *caller, Tester *tester, Sampler *sampler, unsigned power, double until) {
  const Leaves params = tester->trial->model.params;
  Text wire = {.arena = tester->trial->arena}, results = wire;
  tester->reach = MARGIN * (1 + ((size_t)2 * BYTES_PER_ELEMENT << power) / MARGIN / 2);
  const Input placed = {.args = NEW_ARRAY(wire.arena, Bits, params.count)};
  uint64_t agreed = 0, seed = 0;
  for (size_t count = 0; !count || child_processor_seconds(NULL) < until; count++) {
    const uint64_t length =
        ((uint64_t)1 << power) - sample_random(sampler) % 2 * (sample_random(sampler) % ((uint64_t)1 << power) / 2);
    const Input input = *sample_with_length(sampler, length);
    if (count % INPUTS_PER_SEED == 0)
      fill(tester, seed = input.seed);
    for (size_t i = 0; i < params.count; i++)
      placed.args[i] = input.args[i] + (params.items[i].kind == LEAF_POINTER ? (uintptr_t)tester->base : 0);
    const FindingKind finding = compare(tester, &placed, &results);
    agreed += finding == FINDING_AGREES;
    if (finding != FINDING_DIFFERS)
      continue;
    wire.size = 0;
    wire_put(&wire, 0);
    wire_put(&wire, length);
    wire_put(&wire, seed);
    wire_put_bytes(&wire, (Bytes){(const char *)input.args, params.count * sizeof(Bits)});
    child_send(caller, 0, text_bytes(&wire));
  }
  wire.size = 0;
  wire_put(&wire, agreed);
  child_send(caller, 0, text_bytes(&wire));
}

static void test_all(const Caller *caller, void *data) {
  static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
  Tester *tester = data;
  Trial *trial = tester->trial;
  const size_t params = trial->model.params.count,
               longest = 2 * (((size_t)BYTES_PER_ELEMENT << LONGEST_POWER) + MARGIN);
  Sampler sampler = sample_start(trial->arena, &trial->model, 9);
  tester->base = mmap(NULL, SAMPLE_BUFFERS_APART * (params + 2), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  tester->runnable = (Runnable){trial->arena, &trial->model, .run = trial->machines[SIDE_HOST]};
  if (tester->base == MAP_FAILED || runnable_compile(&tester->runnable, &sampler.input, true))
    return;
  tester->first = arena_reserve(trial->arena, params * longest);
  tester->hosts = arena_reserve(trial->arena, params * longest);
  tester->escape = arena_reserve(trial->arena, sizeof(Escape) + SIGNAL_STACK);
  sigaltstack(&(stack_t){.ss_sp = tester->escape + 1, .ss_size = SIGNAL_STACK}, NULL);
  for (size_t i = 0; i < COUNT(SIGNALS); i++)
    sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  /* The last two lengths get half of the time. */
  for (unsigned power = 2; power <= LONGEST_POWER; power += 2)
    test_lengths(caller, tester, &sampler, power,
                 child_processor_seconds(NULL) + tester->seconds / (power < LONGEST_POWER - 2 ? 14 : 4));
}

/* An `assume`, a choice or an unknown function would have to be run too. */
static bool suits(const Trial *trial) {
  bool has_buffers = false;
  EACH (param, trial->model.params)
    has_buffers = (has_buffers || param->kind == LEAF_POINTER) && !param->global;
  return has_buffers && !trial->claim->assume && !trial->claim->flushes && !trial->model.calls.count &&
         !trial->is_stuck;
}

void buffers_try(Trial *trial, double seconds) {
  if (trial_is_decided(trial) || !suits(trial))
    return;
  Tester tester = {trial, .seconds = seconds};
  const ChildLimits limits = {.processor_seconds = 2 * seconds + 2, .idle_seconds = TRIAL_IDLE_SECONDS};
  Child *child = child_start(trial->arena, test_all, &tester, limits);
  for (unsigned suspects = 0; suspects < MOST_SUSPECTS && !trial_is_decided(trial);) {
    const ChildEvent event = child_wait(&child, 1, trial->caller, 0);
    if (event.kind != CHILD_MESSAGE)
      break;
    WireReader reader = {trial->arena, event.payload, false};
    trial->verdict.inputs += wire_get(&reader);
    if (!reader.rest.size)
      continue;
    trial->fuel = TRIAL_FIRST_FUEL + STEPS_PER_ELEMENT * wire_get(&reader);
    Input input = {NEW_ARRAY(trial->arena, Bits, trial->model.params.count), .seed = wire_get(&reader)};
    const Bytes args = wire_get_bytes(&reader);
    if (args.size != trial->model.params.count * sizeof(Bits))
      break;
    memcpy(input.args, args.data, args.size);
    trial_try(trial, &input);
    suspects++;
  }
  child_kill(child);
}
