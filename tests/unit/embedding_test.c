/* The library as a guest in another program, through foible.h alone: when memory fails, when a child dies, and when
 * the caller's process is set up in unusual ways. */
#include "foible.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sanitized.h"

static const char script[] = "local q = require('foible')\n"
                             "local names = {}\n"
                             "for name in pairs({ half = 1 }) do names[#names + 1] = name:gsub('h', 'H') end\n"
                             "print(pcall(coroutine.wrap(load('return ...')), {}))\n"
                             "q.overlay(names[1], { sig = q.fn({ q.i8 }, q.i8), device = function(x)\n"
                             "  if x < 0 then q.throw('DomainError', 'negative') end\n"
                             "  return x // 2\n"
                             "end })\n";

static const foible_lower_options to_ir = {.version = FOIBLE_OPTIONS_VERSION, .target.backend = "cuda"};

/* An allocator that children share the count of, and that does one harm when the count comes to `fatal`. */
typedef struct {
  atomic_long calls;
  long fatal;
  int signal; /* to end a child with; 0 refuses the memory */
  pid_t owner;
  size_t held; /* by the owner */
} Meter;

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
  Meter *meter = user;
  const bool in_owner = getpid() == meter->owner;
  if (meter->signal && !in_owner)
    raise(meter->signal);
  if (new_size && ++meter->calls == meter->fatal)
    return NULL;
  meter->held += in_owner ? new_size - old_size : 0;
  if (new_size)
    return realloc(block, new_size);
  free(block);
  return NULL;
}

static Meter *meter;

static int make_meter(void **state) {
  (void)state;
  meter = mmap(NULL, sizeof *meter, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  meter->owner = getpid();
  return 0;
}

static int open_descriptors(void) {
  DIR *folder = opendir("/proc/self/fd");
  int count = 0;
  while (folder && readdir(folder))
    count++;
  return folder && closedir(folder) == 0 ? count : -1;
}

static int leaves_nothing(void **state) {
  (void)state;
  const bool clean = meter->held == 0 && waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD;
  munmap(meter, sizeof *meter);
  return clean ? 0 : -1;
}

static foible_options metered(void) {
  return (foible_options){.version = FOIBLE_OPTIONS_VERSION, .allocator = {resize, meter}, .no_std = true, .jobs = 1};
}

static foible_context *loaded(const char *text) {
  const foible_options options = metered();
  foible_context *context = NULL;
  assert_int_equal(foible_new(&context, &options), FOIBLE_OK);
  assert_int_equal(foible_load_string(context, "s.lua", text, strlen(text)), FOIBLE_OK);
  return context;
}

static bool says(const foible_report *report, const char *words) {
  const foible_diagnostic *each = NULL;
  for (size_t i = 0; (each = foible_report_diagnostic(report, i)); i++)
    if (each->severity == FOIBLE_ERROR &&
        (strstr(each->message, words) || (each->detail && strstr(each->detail, words))))
      return true;
  return false;
}

static void expect_failure(foible_status status, foible_report **report, const char *words) {
  if (status != FOIBLE_FINDING || !says(*report, words))
    fail_msg("status %d, and no `%s` in: %s", status, words, foible_report_render(*report, FOIBLE_RENDER_JSON, false));
  assert_null(foible_report_output(*report, NULL));
  foible_report_free(*report);
}

static void expect_usable(foible_context *context) {
  foible_report *report = NULL;
  assert_int_equal(foible_lower(context, &to_ir, &report), FOIBLE_OK);
  assert_non_null(strstr(foible_report_output(report, NULL), "@Half_i8("));
  foible_report_free(report);
}

/* ---- Memory ---- */

/* Gives FOIBLE_NO_MEMORY for any failure that says that memory ran out. */
static foible_status whole_run(const char *folder) {
  char path[256];
  snprintf(path, sizeof path, "%s/s.lua", folder);
  const foible_options options = metered();
  foible_context *context = NULL;
  foible_report *report = NULL;
  foible_status status = foible_new(&context, &options);
  status = status ? status : foible_load_file(context, path);
  status = status ? status : foible_lower(context, &to_ir, &report);
  foible_free(context);
  if (status == FOIBLE_FINDING && says(report, "memory"))
    status = FOIBLE_NO_MEMORY;
  for (int kind = FOIBLE_RENDER_JSON; kind <= FOIBLE_RENDER_JUNIT && !status; kind++)
    status = foible_report_render(report, (foible_rendering)kind, true) ? FOIBLE_OK : FOIBLE_NO_MEMORY;
  snprintf(path, sizeof path, "%s/out.ll", folder);
  status = status ? status : foible_report_save(report, path, NULL);
  foible_report_free(report);
  return status;
}

static void remove_file(const char *folder, const char *name) {
  char path[256];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  assert_int_equal(unlink(path), 0);
}

static void each_allocation_fails_in_turn(void **state) {
  (void)state;
  char folder[] = "/tmp/foible-XXXXXX";
  char path[256];
  snprintf(path, sizeof path, "%s/s.lua", mkdtemp(folder));
  FILE *file = fopen(path, "w");
  assert_true(file && fputs(script, file) >= 0 && fclose(file) == 0);
  const int descriptors = open_descriptors();
  assert_int_equal(whole_run(folder), FOIBLE_OK);
  const long total = meter->calls;
  /* Nearly all come from loading the library, and those are only sampled. */
  const long stride = (SANITIZED ? 97L : 11L) * (THOROUGH ? 1 : 5);
  for (long fatal = 1; fatal <= total; fatal += fatal + stride > total - 500 ? 1 : stride) {
    meter->calls = 0;
    meter->fatal = fatal;
    const foible_status status = whole_run(folder);
    if (status != (meter->calls < fatal ? FOIBLE_OK : FOIBLE_NO_MEMORY) || meter->held)
      fail_msg("allocation %ld of %ld: status %d, %zu bytes held", fatal, total, status, meter->held);
  }
  print_message("%ld allocations\n", total);
  assert_int_equal(open_descriptors(), descriptors);
  remove_file(folder, "s.lua");
  remove_file(folder, "out.ll");
  remove_file(folder, "out.ll.manifest.json");
  assert_int_equal(rmdir(folder), 0);
}

static long mapped_pages(void) {
  char line[128] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  const bool was_read = file && fgets(line, sizeof line, file);
  if (file)
    fclose(file);
  assert_true(was_read);
  return strtol(line, NULL, 10);
}

static void a_thousand_contexts_do_not_grow_the_process(void **state) {
  (void)state;
  if (SANITIZED)
    return; /* which holds freed memory back, and looks for leaks itself */
  const int descriptors = open_descriptors();
  long settled = 0;
  size_t in_use = 0;
  for (int i = 0; i < 1050; i++) {
    foible_context *context = loaded(script);
    if (i % 25 == 0)
      expect_usable(context);
    foible_free(context);
    settled = i == 49 ? mapped_pages() : settled;
    in_use = i == 49 ? mallinfo2().uordblks : in_use;
  }
  print_message("%ld pages, then %ld\n", settled, mapped_pages());
  assert_in_range(mallinfo2().uordblks, 0, in_use + 65536);
  assert_in_range(mapped_pages(), 0, settled + 256); /* the top of the heap moves by more than what is in use */
  assert_int_equal(open_descriptors(), descriptors);
}

/* ---- Children that die ---- */

static void a_fatal_error_in_llvm_is_a_diagnostic(void **state) {
  (void)state;
  static const char module[] = "target triple = \"nvptx64-nvidia-cuda\"\n"
                               "declare i32 @llvm.nvvm.redux.sync.add(i32, i32)\n"
                               "define i32 @f(i32 %x) {\n"
                               "  %r = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)\n"
                               "  ret i32 %r\n}\n";
  foible_context *context = loaded(script);
  const foible_apply_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                        .target = {.backend = "cuda", .cpu = "sm_52"},
                                        .format = FOIBLE_FORMAT_PTX,
                                        .module_data = module,
                                        .module_size = sizeof module - 1};
  foible_report *report = NULL;
  expect_failure(foible_apply(context, &options, &report), &report, "Cannot select");
  expect_usable(context);
  foible_free(context);
}

static void a_crash_in_compiled_code_is_a_diagnostic(void **state) {
  (void)state;
  char path[] = "/tmp/foible-XXXXXX";
  static const char module[] = "define void @f(i64 %i, i64 %at) {\n"
                               "  %p = inttoptr i64 %at to ptr\n  store i8 1, ptr %p\n  ret void\n}\n";
  const int file = mkstemp(path);
  assert_true(file >= 0 && write(file, module, sizeof module - 1) > 0 && close(file) == 0);
  const foible_run_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                      .module = path,
                                      .target.backend = "host",
                                      .each = "f",
                                      .args = (const char *[]){"i64=8", NULL},
                                      .threads = {1}};
  foible_context *context = loaded(script);
  foible_report *report = NULL;
  const foible_status status = foible_run(context, &options, &report);
  unlink(path);
  expect_failure(status, &report, "SIGSEGV");
  expect_usable(context);
  foible_free(context);
}

static void a_killed_or_crashed_worker_is_a_diagnostic(void **state) {
  (void)state;
  foible_context *context = loaded(script);
  foible_report *report = NULL;
  meter->signal = SIGKILL;
  expect_failure(foible_lower(context, &to_ir, &report), &report, "SIGKILL");
  meter->signal = SIGSEGV;
  expect_failure(foible_lower(context, &to_ir, &report), &report, "SIGSEGV");
  meter->signal = 0;
  expect_usable(context);
  foible_free(context);
}

/* ---- The caller's process ---- */

static void *cancel_soon(void *context) {
  usleep(20000);
  foible_cancel(context);
  return NULL;
}

static void cancelling_ends_a_script_or_an_operation(void **state) {
  (void)state;
  foible_context *context = loaded(script);
  foible_report *report = NULL;
  pthread_t thread;
  meter->signal = SIGSTOP; /* so that the operation never ends by itself */
  pthread_create(&thread, NULL, cancel_soon, context);
  assert_int_equal(foible_lower(context, &to_ir, &report), FOIBLE_CANCELLED);
  pthread_join(thread, NULL);
  foible_report_free(report);
  meter->signal = 0;
  expect_usable(context);
  foible_free(context);

  foible_options options = metered();
  options.no_sandbox = true;
  assert_int_equal(foible_new(&context, &options), FOIBLE_OK);
  static const char endless[] = "while true do pcall(string.find, ('a'):rep(99), ('a*'):rep(20) .. 'b') end";
  pthread_create(&thread, NULL, cancel_soon, context);
  assert_int_equal(foible_load_string(context, "s.lua", endless, sizeof endless - 1), FOIBLE_CANCELLED);
  pthread_join(thread, NULL);
  foible_free(context);
}

static void *use_deeply(void *unused) {
  (void)unused;
  char text[sizeof script + 200];
  snprintf(text, sizeof text, "local function deep() return ('x'):gsub('x', deep) end pcall(deep)\n%s", script);
  foible_context *context = loaded(text);
  expect_usable(context);
  foible_free(context);
  return NULL;
}

static void a_thread_with_a_small_stack_is_enough(void **state) {
  (void)state;
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  assert_int_equal(pthread_create(&thread, &small, use_deeply, NULL), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&small);
}

static void the_callers_rounding_and_signals_do_not_count(void **state) {
  (void)state;
  char text[sizeof script + 200];
  snprintf(text, sizeof text, "local ten = 10 assert(1 / ten == 0x1.999999999999ap-4)\n%s", script);
  fesetround(FE_DOWNWARD);
  signal(SIGCHLD, SIG_IGN);
  foible_context *context = loaded(text);
  expect_usable(context);
  foible_free(context);
  assert_int_equal(fegetround(), FE_DOWNWARD);
  assert_ptr_equal(signal(SIGCHLD, SIG_DFL), SIG_IGN);
  fesetround(FE_TONEAREST);
}

static void options_of_an_unknown_version_are_misuse(void **state) {
  (void)state;
  foible_context *context = NULL;
  foible_report *report = NULL;
  assert_int_equal(foible_new(&context, &(foible_options){.version = FOIBLE_OPTIONS_VERSION + 1}), FOIBLE_USAGE);
  context = loaded(script);
  assert_int_equal(foible_lower(context, &(foible_lower_options){0}, &report), FOIBLE_USAGE);
  assert_true(says(report, "`version`"));
  foible_report_free(report);
  foible_free(context);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_meter, leaves_nothing)

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(each_allocation_fails_in_turn),
      TEST(a_thousand_contexts_do_not_grow_the_process),
      TEST(a_fatal_error_in_llvm_is_a_diagnostic),
      TEST(a_crash_in_compiled_code_is_a_diagnostic),
      TEST(a_killed_or_crashed_worker_is_a_diagnostic),
      TEST(cancelling_ends_a_script_or_an_operation),
      TEST(a_thread_with_a_small_stack_is_enough),
      TEST(the_callers_rounding_and_signals_do_not_count),
      TEST(options_of_an_unknown_version_are_misuse),
  };
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
