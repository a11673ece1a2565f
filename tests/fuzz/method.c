/* The text of a `julia` field, and the same text as a string in Julia source. */
#include "fuzz.h"

#include "julia/method.h"
#include "julia/spell.h"

void fuzz_method(Job *job, Bytes input) {
  const MethodText method = method_parse(job->arena, input.data);
  fuzz_require(strstr(input.data, method.function) && strstr(method.function, method.name) &&
                   string_ends(input.data, method.where),
               "a part that is not in the method's text");
  EACH (param, method.params)
    fuzz_require(**param && strstr(input.data, *param), "a parameter that is not in the method's text");
  const char *at = spell_string(job->arena, input.data) + 1;
  while (*at && !strchr("\"$\n", *at))
    at += *at == '\\' ? 2 : 1;
  fuzz_require(string_equal(at, "\""), "a string that ends early, or runs code");
}
