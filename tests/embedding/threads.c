/* Two contexts on two threads, each with its own definition, while a third thread keeps the C library busy. */
#include <foible.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 3 };

typedef struct {
  const char *definition, *expected, *cache;
  const char *problem;
} Worker;

static const char script[] = "local q = require('foible')\n"
                             "local step = math.tointeger(q.definitions.step)\n"
                             "q.override('next', { sig = q.fn({ q.i16 }, q.i16),\n"
                             "  host = function(x) return x + step end, device = function(x) return x - -step end })";

static const char *one_round(const Worker *worker) {
  const foible_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                  .definitions = (const char *[]){worker->definition, NULL},
                                  .cache_dir = worker->cache};
  const foible_lower_options lowering = {.version = FOIBLE_OPTIONS_VERSION, .target.backend = "cuda"};
  foible_context *context = NULL;
  foible_report *report = NULL;
  const char *problem = NULL;
  if (foible_new(&context, &options) || foible_load_string(context, "s.lua", script, strlen(script)) ||
      foible_lower(context, &lowering, &report))
    problem = report ? strdup(foible_report_render(report, FOIBLE_RENDER_JSON, false)) : "no report";
  else if (!strstr(foible_report_output(report, NULL), worker->expected))
    problem = "the output is not this thread's";
  else if (!strstr(foible_report_render(report, FOIBLE_RENDER_JSON, false), "\"proved\""))
    problem = "the claim is not proved";
  foible_report_free(report);
  foible_free(context);
  return problem;
}

static void *work(void *data) {
  Worker *worker = data;
  for (int i = 0; i < ROUNDS && !worker->problem; i++)
    worker->problem = one_round(worker);
  return NULL;
}

static void *keep_busy(void *done) {
  while (!atomic_load((atomic_bool *)done)) {
    FILE *file = tmpfile();
    if (file)
      fclose(file);
    usleep(500);
  }
  return NULL;
}

int main(int argc, char **argv) {
  const char *cache = argc > 1 ? argv[1] : NULL;
  Worker workers[] = {{"step=1234", ", 1234", cache, NULL}, {"step=4321", ", 4321", cache, NULL}};
  atomic_bool done = false;
  pthread_t threads[3];
  pthread_create(&threads[2], NULL, keep_busy, &done);
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, work, &workers[i]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  atomic_store(&done, true);
  pthread_join(threads[2], NULL);
  for (int i = 0; i < 2; i++)
    puts(workers[i].problem ? workers[i].problem : "ok");
  return workers[0].problem || workers[1].problem;
}
