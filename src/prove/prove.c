/* Decides many claims: each distinct one that the cache does not have gets a process, a few at a time. That process
 * reports as it goes, so if it has to be ended, what it had found still counts. */
#include "prove/record.h"
#include "prove/trial.h"

#include <sys/mman.h>

#define DEFAULT_TIMEOUT 20.0
#define GRACE_SECONDS 2.0
#define CLAIM_MEMORY ((size_t)1 << 30)
enum { MOST_JOBS = 256, MANY_CLAIMS = 500 };

typedef struct {
  Trial trial;
  const Method *const *methods;
  Digest key;
  Verdict verdict;
} Task;

typedef struct {
  Job *job;
  const char *cache_dir;
  Pool *pool;
  VEC(Task *) tasks;
  size_t started, done;
  Child *children[MOST_JOBS];
  Task *running[MOST_JOBS];
} Run;

static void decide(const Caller *caller, void *data) {
  Task *task = data;
  task->trial.caller = caller;
  trial_decide(&task->trial, task->methods);
}

static void start_tasks(Run *run) {
  const size_t left = run->tasks.count - run->done;
  atomic_store(&run->pool->claims, left < run->pool->jobs ? (unsigned)left : run->pool->jobs);
  for (size_t slot = 0; slot < run->pool->jobs && run->started < run->tasks.count; slot++) {
    if (run->children[slot])
      continue;
    Task *task = run->running[slot] = run->tasks.items[run->started++];
    const ChildLimits limits = {task->trial.timeout + GRACE_SECONDS, CLAIM_MEMORY, .has_children = true};
    run->children[slot] = child_start(run->job->arena, decide, task, limits);
    job_progress(run->job, run->done, run->tasks.count, task->trial.claim->label);
  }
}

/* What comes of a crash or of a lack of processes says nothing of the claim, and is not kept. */
static void finish_task(Run *run, size_t slot) {
  Task *task = run->running[slot];
  Verdict *verdict = &task->verdict;
  const ChildState state = child_state(run->children[slot]);
  const bool undecided = verdict->kind == VERDICT_TESTED || verdict->kind == VERDICT_UNVERIFIABLE;
  if (undecided && state != CHILD_DONE && (state != CHILD_TIMED_OUT || !verdict->reason))
    verdict->reason = arena_printf(run->job->arena, "the prover %s", child_failure(run->children[slot]));
  else if (run->cache_dir)
    record_store(run->job->arena, run->cache_dir, task->key, task->trial.timeout, verdict);
  run->children[slot] = NULL;
  job_progress(run->job, ++run->done, run->tasks.count, task->trial.claim->label);
}

static void run_tasks(Run *run) {
  while (run->done < run->tasks.count) {
    start_tasks(run);
    const ChildEvent event = child_wait(run->children, run->pool->jobs, run->job->caller, 0);
    if (event.kind == CHILD_CANCELLED)
      return;
    if (event.kind == CHILD_MESSAGE)
      run->running[event.index]->verdict = record_get(&(WireReader){run->job->arena, event.payload, false});
    else if (event.kind == CHILD_ENDED)
      finish_task(run, event.index);
  }
}

/* ---- Sifting ----
 * A fork takes longer the more has been defined, so a process for each of thousands of claims is quadratic. One process
 * first goes through them all with the quick methods. Whatever it leaves, or dies on, is decided as usual. */

static void sift_in_child(const Caller *caller, void *data) {
  const Run *run = data;
  for (size_t i = 0; i < run->tasks.count; i++) {
    Task *task = run->tasks.items[i];
    Arena arena = arena_make(run->job->arena->heap);
    task->trial.arena = &arena;
    task->trial.caller = caller;
    Text wire = {.arena = &arena};
    wire_put(&wire, i);
    if (trial_decide_quickly(&task->trial, task->methods))
      record_put(&wire, &task->trial.verdict);
    child_send(caller, 0, text_bytes(&wire));
    arena_free(&arena);
  }
}

static void sift(Run *run) {
  Job *job = run->job;
  const ChildLimits limits = {.memory = CLAIM_MEMORY, .has_children = true};
  Child *child = child_start(job->arena, sift_in_child, run, limits);
  for (size_t settled = 0;;) {
    const ChildEvent event = child_wait(&child, 1, job->caller, GRACE_SECONDS);
    if (event.kind != CHILD_MESSAGE)
      break;
    WireReader reader = {job->arena, event.payload, false};
    Task **task = &run->tasks.items[wire_get(&reader)];
    if (!reader.rest.size)
      continue;
    (*task)->verdict = record_get(&reader);
    if (run->cache_dir)
      record_store(job->arena, run->cache_dir, (*task)->key, (*task)->trial.timeout, &(*task)->verdict);
    job_progress(job, ++settled, run->tasks.count, (*task)->trial.claim->label);
    *task = NULL;
  }
  child_kill(child);
  size_t left = 0;
  EACH (task, run->tasks)
    if (*task)
      run->tasks.items[left++] = *task;
  run->tasks.count = left;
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

Verdict *prove_claims_by(Job *job, const ProveOptions *options, const Claim *claims, size_t count,
                         const Method *const *methods) {
  Arena *arena = job->arena;
  const double timeout = options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT;
  Run run = {job, options->cache_dir, .pool = make_pool(arena, options->jobs)};
  Task **task_of = NEW_ARRAY(arena, Task *, count);
  Table by_key = {0};
  for (size_t i = 0; i < count; i++) {
    const Digest key = record_key(arena, &claims[i]);
    task_of[i] = table_get(&by_key, key.hex);
    if (task_of[i])
      continue;
    Task *task = task_of[i] = NEW(arena, Task);
    *task = (Task){{.arena = arena, .claim = &claims[i], .pool = run.pool, .timeout = timeout}, methods, key, {0}};
    table_put(arena, &by_key, key.hex, task);
    if (!run.cache_dir || !record_load(arena, run.cache_dir, key, timeout, &task->verdict)) {
      task->verdict = (Verdict){.kind = VERDICT_UNVERIFIABLE};
      PUSH(arena, run.tasks, task);
    }
  }
  if (run.tasks.count >= MANY_CLAIMS)
    sift(&run);
  run_tasks(&run);
  Verdict *verdicts = NEW_ARRAY(arena, Verdict, count);
  for (size_t i = 0; i < count; i++)
    verdicts[i] = task_of[i]->verdict;
  return verdicts;
}

Verdict *prove_claims(Job *job, const ProveOptions *options, const Claim *claims, size_t count) {
  return prove_claims_by(job, options, claims, count, PROVE_METHODS);
}
