/* json-c takes its memory from malloc, whatever allocator the caller gave. Here each of those allocations fails in
 * turn, in the caller's process: the answer must be an error or the right one. */
#include "foible.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1 /* and malloc is the sanitizer's */
#endif
#endif

static long countdown; /* to the allocation that fails */

#ifndef SANITIZED
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static bool refuses(void) {
  if (!countdown)
    return false;
  if (--countdown)
    return false;
  errno = ENOMEM;
  return true;
}

#define EXPORTED __attribute__((visibility("default")))
EXPORTED void *malloc(size_t size) { return refuses() ? NULL : __libc_malloc(size); }
EXPORTED void *calloc(size_t count, size_t size) { return refuses() ? NULL : __libc_calloc(count, size); }
EXPORTED void *realloc(void *block, size_t size) { return refuses() ? NULL : __libc_realloc(block, size); }
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#endif

static const char script[] = "local q = require('foible')\n"
                             "print('a note')\n"
                             "q.overlay('f', { device = function() q.throw('DomainError', 'a reason') end })\n";

static foible_context *loaded(void) {
#ifdef SANITIZED
  skip();
#endif
  const foible_options options = {.version = FOIBLE_OPTIONS_VERSION, .no_std = true};
  foible_context *context = NULL;
  assert_int_equal(foible_new(&context, &options), FOIBLE_OK);
  assert_int_equal(foible_load_string(context, "s.lua", script, strlen(script)), FOIBLE_OK);
  return context;
}

static void renderings_are_whole_or_absent(void **state) {
  (void)state;
  foible_context *context = loaded();
  foible_report *report = NULL;
  assert_int_equal(foible_matrix(context, NULL, &report), FOIBLE_OK);
  const foible_rendering kinds[] = {FOIBLE_RENDER_JSON, FOIBLE_RENDER_SARIF};
  for (size_t i = 0; i < 2; i++) {
    const char *whole = foible_report_render(report, kinds[i], false);
    long refused = 0;
    for (long fatal = 1, left = 0; !left; fatal++) {
      countdown = fatal;
      const char *text = foible_report_render(report, kinds[i], false);
      left = countdown;
      countdown = 0;
      refused += !text;
      if (text || left)
        assert_string_equal(whole, text);
    }
    assert_true(refused > 50);
  }
  foible_report_free(report);
  foible_free(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(renderings_are_whole_or_absent)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
