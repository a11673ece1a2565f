/* Reading the shipped verdicts: what is not plainly a verdict for the key is no verdict. */
#include "check/shipped.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>

#define LINES                                                                                                          \
  "aa\tproved\tf (i8) -> i8\tsolver\n"                                                                                 \
  "bb\ttested\tg (i8) -> i8\tsampling\t12\tit is hard\n"                                                               \
  "cc\trefuted\th (i8) -> i8\tsolver\n"                                                                                \
  "dd\tproved\n"                                                                                                       \
  "ee\ttested\tg (i8) -> i8\tsampling"

static void finds_only_whole_lines(void **state) {
  (void)state;
  Heap heap = heap_make(NULL);
  Arena arena = arena_make(&heap);
  const char *text = "foible-verdicts 1\n" LINES;
  const Verdict *proved = shipped_find(&arena, text, "aa");
  assert_int_equal(proved->kind, VERDICT_PROVED);
  assert_string_equal(proved->method, "solver");
  const Verdict *tested = shipped_find(&arena, text, "bb");
  assert_int_equal(tested->kind, VERDICT_TESTED);
  assert_int_equal(tested->inputs, 12);
  assert_string_equal(tested->reason, "it is hard");
  static const char *const absent[] = {"a", "cc", "dd", "ee", "ff", "proved"};
  for (size_t i = 0; i < COUNT(absent); i++)
    assert_null(shipped_find(&arena, text, absent[i]));
  assert_null(shipped_find(&arena, "foible-verdicts 2\n" LINES, "aa"));
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(finds_only_whole_lines)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
