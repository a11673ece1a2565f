/* The C API of `run`, `diff` and decoding. */
#include "foible.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const char script[] = "local q = require('foible')\n"
                             "q.override('fail', { host = q.always_throws, device = function()\n"
                             "  q.throw('DomainError', 'why') end })\n";

static foible_context *open_context(const char *text) {
  foible_context *context = NULL;
  assert_int_equal(foible_new(&context, NULL), FOIBLE_OK);
  assert_int_equal(foible_load_string(context, "s.lua", text, strlen(text)), FOIBLE_OK);
  return context;
}

static char *manifest_under(const char *protocol) {
  foible_context *context = open_context(script);
  foible_report *report = NULL;
  const foible_lower_options options = {.version = FOIBLE_OPTIONS_VERSION, .target = {"cuda", NULL, protocol}};
  assert_int_equal(foible_lower(context, &options, &report), FOIBLE_OK);
  char *manifest = strdup(foible_report_manifest(report));
  foible_report_free(report);
  foible_free(context);
  return manifest;
}

static foible_decoder *decoder_under(const char *protocol) {
  char *manifest = manifest_under(protocol);
  foible_decoder *decoder = NULL;
  assert_int_equal(foible_decoder_new(&decoder, manifest, strlen(manifest), NULL), FOIBLE_OK);
  free(manifest);
  return decoder;
}

static void a_site_word_decodes(void **state) {
  (void)state;
  foible_decoder *decoder = decoder_under("site");
  foible_thrown thrown;
  uint64_t word = 0;
  assert_int_equal(foible_decoder_mailbox_size(decoder), sizeof word);
  assert_int_equal(foible_decode(decoder, &word, sizeof word, NULL, &thrown), FOIBLE_OK);
  word = (uint64_t)1 << 40 | 5000000000;
  assert_int_equal(foible_decode(decoder, &word, sizeof word, NULL, &thrown), FOIBLE_FINDING);
  assert_string_equal(thrown.type, "DomainError");
  assert_string_equal(thrown.reason, "why");
  assert_int_equal(thrown.thread, 5000000000);
  assert_int_equal(thrown.place.line, 3);
  assert_int_equal(foible_decode(decoder, &word, sizeof word - 1, NULL, &thrown), FOIBLE_USAGE);
  word = (uint64_t)2 << 40;
  assert_int_equal(foible_decode(decoder, &word, sizeof word, NULL, &thrown), FOIBLE_USAGE);
  foible_decoder_free(decoder);
}

static void a_group_that_may_have_wrapped_is_not_known(void **state) {
  (void)state;
  foible_decoder *decoder = decoder_under("packed");
  const uint64_t word = 0x0005000100010003;
  foible_launch launch = {.version = FOIBLE_OPTIONS_VERSION, .group_size = {32, 1, 1}, .group_count = {65536, 1, 1}};
  foible_thrown thrown;
  assert_int_equal(foible_decode(decoder, &word, sizeof word, &launch, &thrown), FOIBLE_FINDING);
  assert_true(thrown.group[0] == 4 && thrown.thread == -1 && !thrown.reason);
  launch.group_count[0]++;
  assert_int_equal(foible_decode(decoder, &word, sizeof word, &launch, &thrown), FOIBLE_FINDING);
  assert_true(thrown.group[0] == -1);
  foible_decoder_free(decoder);
}

static void a_printed_line_decodes(void **state) {
  (void)state;
  foible_decoder *decoder = decoder_under("print");
  foible_launch launch = {.version = FOIBLE_OPTIONS_VERSION,
                          .printed = "hello\nERROR: DomainError: why (thread 12).\n"};
  foible_thrown thrown;
  assert_int_equal(foible_decode(decoder, NULL, 0, &launch, &thrown), FOIBLE_FINDING);
  assert_true(thrown.thread == 12 && thrown.site == 1);
  launch.printed = "hello\n";
  assert_int_equal(foible_decode(decoder, NULL, 0, &launch, &thrown), FOIBLE_OK);
  foible_decoder_free(decoder);
}

/* Each digit of a manifest is changed in turn. Under the sanitizers, a read past the mailbox fails this. */
static void a_damaged_manifest_is_refused_or_safe(void **state) {
  (void)state;
  char *manifest = manifest_under("mailbox");
  for (char *at = strpbrk(manifest, "012345678"); at; at = strpbrk(at + 1, "012345678")) {
    const char digit = *at;
    *at = digit == '0' ? '9' : '0';
    foible_decoder *decoder = NULL;
    if (foible_decoder_new(&decoder, manifest, strlen(manifest), NULL) == FOIBLE_OK) {
      const size_t size = foible_decoder_mailbox_size(decoder);
      void *mailbox = memset(malloc(size), 0xff, size);
      foible_thrown thrown;
      assert_int_equal(foible_decode(decoder, mailbox, size, NULL, &thrown), FOIBLE_FINDING);
      assert_string_equal(thrown.type, "Unknown"); /* its text has no end */
      free(mailbox);
    }
    foible_decoder_free(decoder);
    *at = digit;
  }
  memcpy(strstr(manifest, "4452"), (char[]){' ', ' ', '9', '9'}, 4); /* a mailbox that ends inside the reason */
  foible_decoder *decoder = NULL;
  const char *problem = NULL;
  assert_int_equal(foible_decoder_new(&decoder, manifest, strlen(manifest), &problem), FOIBLE_USAGE);
  assert_string_equal(problem, "its `layout` is damaged");
  free(manifest);
}

static void a_run_gives_buffers_and_the_exception(void **state) {
  (void)state;
  char path[] = "/tmp/foible-run-XXXXXX";
  const int file = mkstemp(path);
  dprintf(file, "declare void @fail()\ndefine void @f(i32 %%i, ptr %%out) {\n"
                "  %%at = getelementptr i32, ptr %%out, i32 %%i\n  store i32 %%i, ptr %%at\n"
                "  %%last = icmp eq i32 %%i, 2\n  br i1 %%last, label %%bad, label %%good\n"
                "bad:\n  call void @fail()\n  ret void\ngood:\n  ret void\n}\n");
  close(file);
  foible_context *context = open_context(script);
  const foible_run_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                      .module = path,
                                      .target.backend = "host",
                                      .each = "f",
                                      .args = (const char *[]){"i32[3]", NULL},
                                      .threads = {3}};
  foible_report *report = NULL;
  const foible_status status = foible_run(context, &options, &report);
  unlink(path);
  foible_free(context);
  assert_int_equal(status, FOIBLE_FINDING);
  assert_int_equal(foible_report_thrown(report)->thread, 2);
  assert_string_equal(foible_report_thrown(report)->reason, "why");
  assert_int_equal(foible_report_buffer(report, 0)->count, 3);
  assert_memory_equal(foible_report_buffer(report, 0)->data, ((int32_t[]){0, 1, 2}), 12);
  assert_null(foible_report_buffer(report, 1));
  foible_report_free(report);
}

static void diff_takes_two_contexts(void **state) {
  (void)state;
  foible_context *some = open_context(script);
  foible_context *none = open_context("");
  foible_report *report = NULL;
  assert_int_equal(foible_diff(some, some, NULL, &report), FOIBLE_OK);
  foible_report_free(report);
  assert_int_equal(foible_diff(some, none, NULL, &report), FOIBLE_FINDING);
  assert_non_null(strstr(foible_report_render(report, FOIBLE_RENDER_RESULTS, false), "removed site of fail"));
  foible_report_free(report);
  assert_int_equal(foible_diff(NULL, none, NULL, &report), FOIBLE_USAGE);
  foible_free(some);
  foible_free(none);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_site_word_decodes),
      cmocka_unit_test(a_group_that_may_have_wrapped_is_not_known),
      cmocka_unit_test(a_printed_line_decodes),
      cmocka_unit_test(a_damaged_manifest_is_refused_or_safe),
      cmocka_unit_test(a_run_gives_buffers_and_the_exception),
      cmocka_unit_test(diff_takes_two_contexts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
