/* The functions behind a prompt, as an embedding program sees them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "foible.h"

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#define OVERLAY "local f = q.overlay('f', { sig = q.fn({ q.i8 }, q.i8), device = function(x) return x end })"

typedef struct {
  size_t allowed, live; /* allocations that may still succeed, and bytes that are out */
} Budget;

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
  Budget *budget = user;
  if (new_size > old_size && !budget->allowed)
    return NULL;
  budget->allowed -= new_size > old_size;
  budget->live += new_size - old_size;
  if (new_size)
    return realloc(block, new_size);
  free(block);
  return NULL;
}

static foible_context *open_context(Budget *budget) {
  foible_context *context = NULL;
  const foible_options options = {.version = FOIBLE_OPTIONS_VERSION, .allocator = {resize, budget}, .no_std = true};
  *budget = (Budget){SIZE_MAX, 0};
  assert_int_equal(foible_new(&context, &options), FOIBLE_OK);
  return context;
}

static foible_status enter(foible_context *context, const char *text, bool *defined) {
  foible_report *report = NULL;
  const foible_enter_options options = {
      .version = FOIBLE_OPTIONS_VERSION, .text = text, .size = strlen(text), .unchecked = true};
  const foible_status status = foible_enter(context, &options, defined, &report);
  assert_int_equal(report == NULL, status == FOIBLE_NO_MEMORY);
  foible_report_free(report);
  return status;
}

static void join_name(void *joined, const char *name) { strcat(strcat(joined, name), " "); }

static void entries_are_unfinished_until_they_are_whole_or_wrong(void **state) {
  (void)state;
  static const char *const unfinished[] = {"if x then", "f({ a = = 1,", "f(1,",     "1 +",
                                           "x = [[a",   "--[[ note",    "return {", "local function f()"};
  static const char *const finished[] = {
      "", "x", "x = 1", "1 + 1", "f()", "x = = 1", "f({ a = function() })", "f('a\n", "end", "-- note", "x = 'a\n"};
  Budget budget;
  foible_context *context = open_context(&budget);
  for (size_t i = 0; i < sizeof unfinished / sizeof *unfinished; i++)
    assert_true(foible_is_unfinished(context, unfinished[i], strlen(unfinished[i])));
  for (size_t i = 0; i < sizeof finished / sizeof *finished; i++)
    assert_false(foible_is_unfinished(context, finished[i], strlen(finished[i])));
  foible_free(context);
}

static void names_come_once_and_in_order_without_running_code(void **state) {
  (void)state;
  static const struct {
    foible_name_kind kind;
    const char *prefix, *names;
  } questions[] = {
      {FOIBLE_NAMES_BACKENDS, "o", "oneapi opencl "}, {FOIBLE_NAMES_QUIRKS, "", "f "},
      {FOIBLE_NAMES_LUA, "ty", "type typo "},         {FOIBLE_NAMES_LUA, "typo.inner.", "typo.inner.a typo.inner.b "},
      {FOIBLE_NAMES_LUA, "typo.missing.", ""},        {FOIBLE_NAMES_LUA, "q.over", "q.overlay q.override "}};
  Budget budget;
  foible_context *context = open_context(&budget);
  assert_int_equal(enter(context, OVERLAY "; local type = type", NULL), FOIBLE_OK);
  assert_int_equal(
      enter(context, "local typo = setmetatable({ inner = { b = 1, a = 2 } }, { __index = function() return q end })",
            NULL),
      FOIBLE_OK);
  for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
    char joined[256] = "";
    assert_int_equal(foible_names(context, questions[i].kind, questions[i].prefix, join_name, joined), FOIBLE_OK);
    assert_string_equal(joined, questions[i].names);
  }
  foible_free(context);
}

static void taken_diagnostics_open_no_later_report(void **state) {
  (void)state;
  Budget budget;
  foible_context *context = open_context(&budget);
  foible_report *report = NULL;
  bool defined = false;
  assert_int_equal(foible_load_string(context, "a.lua", "oops(", strlen("oops(")), FOIBLE_FINDING);
  assert_int_equal(enter(context, OVERLAY, &defined), FOIBLE_OK);
  assert_true(defined);
  assert_int_equal(foible_take_diagnostics(context, &report), FOIBLE_FINDING);
  assert_string_equal(foible_report_diagnostic(report, 0)->code, "syntax");
  foible_report_free(report);
  foible_cancel(context);
  assert_int_equal(enter(context, "while true do end", &defined), FOIBLE_CANCELLED);
  assert_false(defined);
  assert_int_equal(foible_check(context, NULL, &report), FOIBLE_OK);
  assert_string_equal(foible_report_verdict(report, 0)->name, "f");
  foible_report_free(report);
  assert_int_equal(
      foible_inspect(context, &(foible_inspect_options){.version = FOIBLE_OPTIONS_VERSION, .topic = FOIBLE_INSPECT_WHY},
                     &report),
      FOIBLE_USAGE);
  assert_string_equal(foible_report_diagnostic(report, 0)->message, "no quirk was named");
  foible_report_free(report);
  foible_free(context);
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  foible_status status = FOIBLE_NO_MEMORY;
  size_t failures = 0;
  for (; status == FOIBLE_NO_MEMORY; failures++) {
    Budget budget;
    foible_context *context = open_context(&budget);
    char joined[256] = "";
    assert_int_equal(enter(context, OVERLAY, NULL), FOIBLE_OK);
    budget.allowed = failures;
    status = enter(context, OVERLAY, NULL);
    status = status == FOIBLE_OK ? foible_names(context, FOIBLE_NAMES_LUA, "q.over", join_name, joined) : status;
    foible_free(context);
    assert_int_equal(budget.live, 0);
  }
  assert_int_equal(status, FOIBLE_OK);
  assert_true(failures > 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(entries_are_unfinished_until_they_are_whole_or_wrong),
                                     cmocka_unit_test(names_come_once_and_in_order_without_running_code),
                                     cmocka_unit_test(taken_diagnostics_open_no_later_report),
                                     cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
