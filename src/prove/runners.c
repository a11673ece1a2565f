/* Decides many claims. Each distinct one that the cache does not have goes to one of a few runners: processes that take
 * claim after claim, since a fork takes longer the more has been defined. A runner reports as it goes, so if it has to
 * be ended, what it had found still counts, and a new one takes its place. */
#include "prove/runners.h"

#include "prove/cache.h"

#include <sys/mman.h>

#define DEFAULT_TIMEOUT 20.0
#define GRACE_SECONDS 2.0
#define WATCH_SECONDS 0.1
#define RUNNER_MEMORY ((size_t)1 << 30)
enum { MOST_JOBS = 256 };

static const char NO_REPORT[] = "the prover was ended before it began";

typedef struct {
  const Claim *claim;
  Digest key;
  Verdict verdict;
} Task;

typedef struct Run Run;

typedef struct {
  const Run *run;
  size_t task;
  double deadline; /* in the runner's own processor time */
} Runner;

struct Run {
  Job *job;
  const char *cache_dir;
  const Method *const *methods;
  double timeout;
  Pool *pool;
  VEC(Task *) tasks;
  size_t done;
  Child *children[MOST_JOBS];
  Runner runners[MOST_JOBS];
};

static void decide_in_turn(const Caller *caller, void *data) {
  const Runner *runner = data;
  const Run *run = runner->run;
  for (size_t task = runner->task; task < run->tasks.count;) {
    Arena arena = arena_make(run->job->arena->heap);
    schedule_decide(&(Trial){&arena, caller, run->tasks.items[task]->claim, run->pool, .timeout = run->timeout},
                    run->methods);
    task = atomic_fetch_add(&run->pool->taken, 1);
    child_send(caller, TAG_NEXT, (Bytes){(const char *)&task, sizeof task});
    arena_free(&arena);
  }
}

static void begin_task(Run *run, size_t slot, size_t task) {
  const size_t left = run->tasks.count - run->done;
  atomic_store(&run->pool->claims, left < run->pool->jobs ? (unsigned)left : run->pool->jobs);
  const double used = run->children[slot] ? child_processor_seconds(run->children[slot]) : 0;
  run->runners[slot] = (Runner){run, task, used + run->timeout + GRACE_SECONDS};
  if (task < run->tasks.count)
    job_progress(run->job, run->done, run->tasks.count, run->tasks.items[task]->claim->label);
}

static void start_runner(Run *run, size_t slot) {
  const ChildLimits limits = {.memory = RUNNER_MEMORY, .has_children = true, .idle_seconds = TRIAL_IDLE_SECONDS};
  if (run->children[slot])
    child_kill(run->children[slot]);
  run->children[slot] = NULL;
  begin_task(run, slot, atomic_fetch_add(&run->pool->taken, 1));
  const bool needed = run->runners[slot].task < run->tasks.count;
  run->children[slot] = needed ? child_start(run->job->arena, decide_in_turn, &run->runners[slot], limits) : NULL;
}

/* What comes of a `failure`, such as a crash or a lack of processes, says nothing of the claim, and is not kept. */
static void finish_task(Run *run, size_t slot, const char *failure) {
  if (run->runners[slot].task >= run->tasks.count)
    return;
  Task *task = run->tasks.items[run->runners[slot].task];
  Verdict *verdict = &task->verdict;
  if (failure && (verdict->kind == VERDICT_TESTED || verdict->kind == VERDICT_UNVERIFIABLE)) {
    verdict->reason = arena_printf(run->job->arena, "the prover %s", failure);
    verdict->unfinished = true;
  } else if (run->cache_dir) {
    cache_store(run->job->arena, run->cache_dir, task->key, run->timeout, verdict);
  }
  job_progress(run->job, ++run->done, run->tasks.count, task->claim->label);
}

static void take_event(Run *run, ChildEvent event) {
  const size_t slot = event.index;
  if (event.kind == CHILD_ENDED) {
    finish_task(run, slot, child_failure(run->children[slot]));
    start_runner(run, slot);
  } else if (event.tag == TAG_NEXT) {
    size_t next = 0;
    memcpy(&next, event.payload.data, sizeof next);
    finish_task(run, slot, NULL);
    begin_task(run, slot, next);
  } else if (event.tag == TAG_SWEPT) {
    const char *label = run->tasks.items[run->runners[slot].task]->claim->label;
    job_progress(run->job, run->done, run->tasks.count,
                 arena_printf(run->job->arena, "%d%% of %s", event.payload.data[0], label));
  } else {
    run->tasks.items[run->runners[slot].task]->verdict =
        verdict_get(&(WireReader){run->job->arena, event.payload, false});
  }
}

/* Ends the runners that a glance has kept too long, and tells whether any is left. */
static bool watch_runners(Run *run) {
  bool any = false;
  for (size_t slot = 0; slot < run->pool->jobs; slot++) {
    const Runner *runner = &run->runners[slot];
    if (run->children[slot] && runner->task < run->tasks.count &&
        child_processor_seconds(run->children[slot]) > runner->deadline) {
      const bool has_reported = run->tasks.items[runner->task]->verdict.reason != NO_REPORT;
      finish_task(
          run, slot,
          has_reported ? NULL : arena_printf(run->job->arena, "did not end within %g s", run->timeout + GRACE_SECONDS));
      start_runner(run, slot);
    }
    any |= run->children[slot] != NULL;
  }
  return any;
}

/* False if it was cancelled. */
static bool run_tasks(Run *run) {
  for (size_t slot = 0; slot < run->pool->jobs; slot++)
    start_runner(run, slot);
  while (watch_runners(run)) {
    const ChildEvent event = child_wait(run->children, run->pool->jobs, run->job->caller, WATCH_SECONDS);
    if (event.kind == CHILD_CANCELLED)
      return false;
    if (event.kind != CHILD_IDLE)
      take_event(run, event);
  }
  return true;
}

/* A runner that is ended for being late may just have taken its next task, which then nobody has. Leaves only those to
 * run, and tells whether there are any. */
static bool keep_lost_tasks(Run *run) {
  const size_t before = run->tasks.count;
  run->tasks.count = run->done = 0;
  for (size_t i = 0; i < before; i++)
    if (run->tasks.items[i]->verdict.reason == NO_REPORT)
      run->tasks.items[run->tasks.count++] = run->tasks.items[i];
  atomic_store(&run->pool->taken, 0);
  return run->tasks.count && run->tasks.count < before;
}

static void unmap_pool(void *pool) { munmap(pool, sizeof(Pool)); }

static Pool *make_pool(Arena *arena, unsigned jobs) {
  Pool *pool = mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pool == MAP_FAILED)
    heap_fail(arena->heap);
  arena_defer(arena, unmap_pool, pool);
  pool->jobs = jobs ? jobs : child_processors();
  pool->jobs = pool->jobs < MOST_JOBS ? pool->jobs : MOST_JOBS;
  return pool;
}

Verdict *runners_decide(Job *job, const ProveOptions *options, const Claim *claims, size_t count,
                        const Method *const *methods) {
  Arena *arena = job->arena;
  const double timeout = options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT;
  Run run = {job, options->cache_dir, methods, timeout, .pool = make_pool(arena, options->jobs)};
  Task **task_of = NEW_ARRAY(arena, Task *, count);
  Table by_key = {0};
  for (size_t i = 0; i < count; i++) {
    const Digest key = cache_key(arena, &claims[i]);
    task_of[i] = table_get(&by_key, key.hex);
    if (task_of[i])
      continue;
    Task *task = task_of[i] = NEW(arena, Task);
    *task = (Task){&claims[i], key, {0}};
    table_put(arena, &by_key, key.hex, task);
    if (!run.cache_dir || !cache_load(arena, run.cache_dir, key, timeout, &task->verdict)) {
      task->verdict = (Verdict){.kind = VERDICT_UNVERIFIABLE, .reason = NO_REPORT};
      PUSH(arena, run.tasks, task);
    }
  }

  for (bool has_work = true; has_work;)
    has_work = run_tasks(&run) && keep_lost_tasks(&run);
  Verdict *verdicts = NEW_ARRAY(arena, Verdict, count);
  for (size_t i = 0; i < count; i++)
    verdicts[i] = task_of[i]->verdict;
  return verdicts;
}
