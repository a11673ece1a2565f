/* Arenas, text, tables, messages, files and children. */
#include "base/child.h"
#include "base/file.h"
#include "base/json_value.h"
#include "base/table.h"
#include "base/wire.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
  Heap heap;
  Arena arena;
} Fixture;

static int set_up(void **state) {
  Fixture *fixture = *state = malloc(sizeof *fixture);
  fixture->heap = heap_make(NULL);
  fixture->arena = arena_make(&fixture->heap);
  return 0;
}

static int tear_down(void **state) {
  arena_free(&((Fixture *)*state)->arena);
  free(*state);
  return 0;
}

static Arena *arena_of(void **state) { return &((Fixture *)*state)->arena; }

static void allocate_too_much(void *arena) { arena_alloc(arena, SIZE_MAX / 2, 4); }
static void count_call(void *calls) { ++*(int *)calls; }

static void a_failed_allocation_unwinds_and_cleanups_still_run(void **state) {
  Arena *arena = arena_of(state);
  int calls = 0;
  arena_defer(arena, count_call, &calls);
  assert_false(heap_try(arena->heap, allocate_too_much, arena));
  assert_int_equal(0, calls);
  arena_free(arena);
  assert_int_equal(1, calls);
}

static void patterns_match_whole_strings(void **state) {
  (void)state;
  assert_true(string_matches("j_throw_12", "j_throw_*"));
  assert_true(string_matches("aXbXbc", "a*b*c"));
  assert_true(string_matches("", "**"));
  assert_false(string_matches("j_throw_12x", "j_*_12"));
  assert_false(string_matches("ab", "abc*"));
}

static void stray_bytes_and_controls_are_replaced(void **state) {
  Arena *arena = arena_of(state);
  assert_string_equal("\u00e9\ufffd\ufffd", string_valid_utf8(arena, "\xc3\xa9\xc0\x80"));
  assert_string_equal("\ufffd\ufffd\ufffd", string_valid_utf8(arena, "\xed\xa0\x80"));
  assert_string_equal("a\\x1b\tb", string_printable(arena, "a\x1b\tb"));
}

static void only_near_words_are_suggested(void **state) {
  const Strings words = strings_copy(arena_of(state), (const char *[]){"inline", "unroll", "host", NULL});
  assert_string_equal("inline", strings_nearest(words, "inlien"));
  assert_string_equal("host", strings_nearest(words, "HOST"));
  assert_null(strings_nearest(words, "device"));
}

static void a_table_keeps_every_key_as_it_grows(void **state) {
  Arena *arena = arena_of(state);
  Table table = {0};
  for (int i = 0; i < 5000; i++) {
    char *key = arena_printf(arena, "%d", i);
    table_put(arena, &table, key, key);
  }
  for (int i = 0; i < 5000; i++)
    assert_int_equal(i, strtol(table_get(&table, arena_printf(arena, "%d", i)), NULL, 10));
  assert_null(table_get(&table, ""));
}

static void keys_of_any_length_are_told_apart_and_copied(void **state) {
  Table table = {0};
  char zeros[40] = {0};
  for (size_t size = 0; size < sizeof zeros; size++)
    *table_slot(arena_of(state), &table, (Bytes){zeros, size}) = &zeros[size];
  memset(zeros, 1, sizeof zeros);
  for (size_t size = 0; size < sizeof zeros; size++) {
    assert_ptr_equal(&zeros[size], table_find(&table, (Bytes){(char[sizeof zeros]){0}, size}));
    assert_true(!size || !table_find(&table, (Bytes){zeros, size}));
  }
}

static void every_cut_of_a_message_reads_as_damaged(void **state) {
  Text wire = {.arena = arena_of(state)};
  wire_put(&wire, 7);
  wire_put_list(&wire, (const char *[]){"", "two", NULL});
  for (size_t size = 0; size <= wire.size; size++) {
    WireReader reader = {.arena = wire.arena, .rest = {wire.data, size}};
    const uint64_t number = wire_get(&reader);
    const Strings list = wire_get_list(&reader);
    assert_int_equal(size < wire.size, reader.damaged);
    assert_true(reader.damaged || (number == 7 && list.count == 2 && string_equal(list.items[1], "two")));
  }
}

static void a_file_is_replaced_only_when_it_changes(void **state) {
  Arena *arena = arena_of(state);
  char folder[] = "/tmp/foible-XXXXXX";
  const char *path = arena_printf(arena, "%s/file", mkdtemp(folder));
  struct stat before = {0};
  struct stat after = {0};
  assert_int_equal(0, file_write(arena, path, bytes_of("old")) || stat(path, &before));
  assert_int_equal(0, file_write(arena, path, bytes_of("old")) || stat(path, &after));
  assert_int_equal(before.st_ino, after.st_ino);

  Arena staging = arena_make(arena->heap);
  StagedFile *staged = NULL;
  assert_int_equal(0, file_stage(&staging, path, bytes_of("new"), &staged));
  arena_free(&staging);
  Bytes content;
  assert_int_equal(0, file_read(arena, path, 3, &content));
  assert_string_equal("old", content.data);
  assert_int_equal(EFBIG, file_read(arena, "/dev/zero", 100, &content));
  assert_int_equal(0, unlink(path) || rmdir(folder));
}

static void reply(const Caller *caller, void *text) { child_send(caller, 0, bytes_of(text)); }

static void complain_and_die(const Caller *caller, void *text) {
  (void)caller;
  (void)fputs(text, stderr);
  (void)raise(SIGKILL);
}

static void wait_for_ever(const Caller *caller, void *unused) {
  (void)caller;
  (void)unused;
  for (;;)
    pause();
}

static void a_child_replies_crashes_times_out_or_is_cancelled(void **state) {
  Arena *arena = arena_of(state);
  atomic_bool cancel = false;
  const Caller caller = {.socket = -1, .cancel = &cancel};
  Bytes answer;
  assert_int_equal(CHILD_DONE, child_state(child_run(arena, &caller, reply, "hello", (ChildLimits){0}, &answer)));
  assert_string_equal("hello", answer.data);
  assert_string_equal(
      "was ended by SIGKILL: last words",
      child_failure(child_run(arena, &caller, complain_and_die, "last words\n", (ChildLimits){0}, &answer)));
  const ChildLimits brief = {.seconds = 0.01};
  assert_int_equal(CHILD_TIMED_OUT, child_state(child_run(arena, &caller, wait_for_ever, NULL, brief, &answer)));
  cancel = true;
  assert_int_equal(CHILD_KILLED,
                   child_state(child_run(arena, &caller, wait_for_ever, NULL, (ChildLimits){0}, &answer)));
}

static void json_is_read_with_its_escapes(void **state) {
  Arena *arena = arena_of(state);
  static const char text[] =
      "{\"list\": [{\"n\": 1}, []], \"s\": \"\\\"\\\\\\/\\t\\u0001\\u00e9\\u20AC\\ud83d\\ude00\\ud83d!\","
      " \"n\": 12, \"real\": 1.5, \"minus\": -1, \"huge\": 99999999999999999999, \"none\": null}";
  const JsonValue *root = json_value_parse(arena, bytes_of(text));
  assert_string_equal("\"\\/\t\001\u00e9\u20ac\U0001f600\ufffd!", json_value_string(arena, root, "s"));
  assert_null(json_value_string(arena, root, "none"));
  assert_int_equal(2, json_value_member(root, "list", JSON_VALUE_ARRAY)->count);
  assert_int_equal(12, json_value_count(root, "n", 12, -1));
  assert_int_equal(-1, json_value_count(root, "n", 11, -1));
  for (const char *const *key = (const char *[]){"real", "minus", "huge", "none", "s", "absent", NULL}; *key; key++)
    assert_int_equal(-1, json_value_count(root, *key, UINT32_MAX, -1));
  for (size_t size = 0; size < strlen(text); size++)
    assert_null(json_value_parse(arena, (Bytes){text, size}));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_failed_allocation_unwinds_and_cleanups_still_run),
      TEST(patterns_match_whole_strings),
      TEST(stray_bytes_and_controls_are_replaced),
      TEST(only_near_words_are_suggested),
      TEST(a_table_keeps_every_key_as_it_grows),
      TEST(keys_of_any_length_are_told_apart_and_copied),
      TEST(every_cut_of_a_message_reads_as_damaged),
      TEST(json_is_read_with_its_escapes),
      TEST(a_file_is_replaced_only_when_it_changes),
      TEST(a_child_replies_crashes_times_out_or_is_cancelled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
