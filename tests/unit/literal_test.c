/* Arithmetic on literals, against stock Lua. */
#include "body/literal.h"

#include <lauxlib.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static const int64_t edges[] = {0,  1,  2,   3,   7,         63,        64,        65,           -1,
                                -2, -7, -63, -64, 1LL << 32, INT64_MAX, INT64_MIN, INT64_MIN + 1};

static Literal integer(int64_t value) {
  return literal_integer(value < 0, value < 0 ? -(Uint128)value : (Uint128)value);
}

static void compare_with_lua(lua_State *L, Op op, int64_t a, int64_t b) {
  char chunk[64];
  (void)snprintf(chunk, sizeof chunk, "local a, b = ... return %s %s %s", op_infos[op].arity == 2 ? "a" : "",
                 op_infos[op].name, op_infos[op].arity == 2 ? "b" : "a");
  assert_int_equal(LUA_OK, luaL_loadstring(L, chunk));
  lua_pushinteger(L, a);
  lua_pushinteger(L, b);
  const bool has_value = lua_pcall(L, 2, 1, 0) == LUA_OK;
  const Literal x = integer(a);
  const Literal y = integer(op_infos[op].arity == 2 ? b : a);
  Literal result;
  Uint128 bits = 0;
  assert_int_equal(has_value, literal_fold(op, &x, &y, &result));
  if (lua_isboolean(L, -1)) {
    assert_int_equal(lua_toboolean(L, -1), result.low);
  } else if (lua_isinteger(L, -1)) {
    assert_true(literal_fit(&result, &type_i64, &bits));
    assert_int_equal(lua_tointeger(L, -1), bits);
    /* What also fits a narrower type is the same number there. */
    if (literal_fit(&result, &type_i32, &bits))
      assert_int_equal((uint32_t)lua_tointeger(L, -1), bits);
  } else if (has_value) {
    assert_true(result.real == lua_tonumber(L, -1) || result.real != result.real);
  }
  lua_pop(L, 1);
}

static void as_i64_every_operator_is_luas(void **state) {
  (void)state;
  lua_State *L = luaL_newstate();
  for (Op op = 0; (int)op < OP_FIRST_FUNCTION; op++)
    for (size_t i = 0; i < COUNT(edges); i++)
      for (size_t j = 0; j < COUNT(edges); j++)
        compare_with_lua(L, op, edges[i], edges[j]);
  lua_close(L);
}

static bool fits(const char *numeral, bool negated, const Type *type) {
  Literal literal;
  Literal negative;
  Uint128 bits = 0;
  assert_true(literal_parse_integer(numeral, &literal) && literal_fold(OP_NEGATE, &literal, &literal, &negative));
  return literal_fit(negated ? &negative : &literal, type, &bits);
}

static void a_literal_fits_up_to_the_limits_of_its_type(void **state) {
  (void)state;
  assert_true(fits("127", false, &type_i8) && fits("128", true, &type_i8) && fits("0xff", false, &type_u8));
  assert_false(fits("128", false, &type_i8) || fits("129", true, &type_i8) || fits("1", true, &type_u64));
  assert_true(fits("9223372036854775808", true, &type_i64) && fits("0x8000000000000000", false, &type_i64));
  assert_false(fits("9223372036854775808", false, &type_i64) || fits("18446744073709551616", false, &type_u64));
  assert_true(fits("340282366920938463463374607431768211455", false, &type_u128));
  assert_true(fits("170141183460469231731687303715884105728", true, &type_i128));
  assert_false(fits("170141183460469231731687303715884105728", false, &type_i128));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(as_i64_every_operator_is_luas),
      cmocka_unit_test(a_literal_fits_up_to_the_limits_of_its_type),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
