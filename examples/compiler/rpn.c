/* A compiler that embeds Foible. It compiles a formula in reverse Polish notation, over digits, x, + - * and /, into a
 * kernel that applies it to each element of an array. Its front end knows nothing of devices: `/` is a call of its run
 * time, and a quirk says what that is on a GPU.
 *
 *   rpn '9 x /' cuda > kernel.ptx */
#include <foible.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char quirks[] = "local q = require('foible')\n"
                             "q.override('rpn_divide', {\n"
                             "  sig = q.fn({ q.u32, q.u32 }, q.u32),\n"
                             "  host = function(a, b) return a // b end,\n"
                             "  device = function(a, b)\n"
                             "    if b == 0 then q.throw('DivideError', 'the formula divides by zero') end\n"
                             "    return q.div(a, b)\n"
                             "  end,\n"
                             "})\n";

enum { DEEPEST = 64 };

/* The front end. Each token's value is named by its position. */
static bool emit_module(const char *formula, FILE *ir) {
  int stack[DEEPEST];
  int depth = 0;
  fputs("declare i32 @rpn_divide(i32, i32)\n"
        "define void @formula(i64 %i, ptr %array) {\n"
        "  %at = getelementptr i32, ptr %array, i64 %i\n",
        ir);
  for (int i = 0; formula[i]; i++) {
    const char token = formula[i];
    if (token == ' ')
      continue;
    const bool is_operator = strchr("+-*/", token);
    if (is_operator ? depth < 2 : depth == DEEPEST || !strchr("0123456789x", token))
      return false;
    depth -= is_operator ? 2 : 0;
    if (token == 'x')
      fprintf(ir, "  %%v%d = load i32, ptr %%at\n", i);
    else if (!is_operator)
      fprintf(ir, "  %%v%d = add i32 0, %c\n", i, token);
    else if (token == '/')
      fprintf(ir, "  %%v%d = call i32 @rpn_divide(i32 %%v%d, i32 %%v%d)\n", i, stack[depth], stack[depth + 1]);
    else
      fprintf(ir, "  %%v%d = %s i32 %%v%d, %%v%d\n", i,
              token == '+'   ? "add"
              : token == '-' ? "sub"
                             : "mul",
              stack[depth], stack[depth + 1]);
    stack[depth++] = i;
  }
  return depth == 1 && fprintf(ir, "  store i32 %%v%d, ptr %%at\n  ret void\n}\n", stack[0]) > 0;
}

static void describe(const foible_report *report) {
  const foible_diagnostic *diagnostic = NULL;
  for (size_t i = 0; (diagnostic = foible_report_diagnostic(report, i)); i++)
    fprintf(stderr, "%s: %s\n", diagnostic->code, diagnostic->message);
  const foible_verdict *verdict = NULL;
  for (size_t i = 0; (verdict = foible_report_verdict(report, i)); i++)
    fprintf(stderr, "%s is %s\n", verdict->name, verdict->verdict);
  const foible_site *site = NULL;
  for (size_t i = 0; (site = foible_report_site(report, i)); i++)
    fprintf(stderr, "site %u throws %s: %s\n", (unsigned)site->number, site->type, site->reason);
}

static foible_status compile(const char *module, size_t size, const char *backend) {
  const foible_apply_options options = {
      .version = FOIBLE_OPTIONS_VERSION,
      .target.backend = backend,
      .format = strcmp(backend, "cuda") == 0 ? FOIBLE_FORMAT_PTX : FOIBLE_FORMAT_LL,
      .module_data = module,
      .module_size = size,
      .each = (const char *[]){"formula", NULL},
  };
  foible_context *context = NULL;
  foible_report *report = NULL;
  foible_status status = foible_new(&context, NULL);
  if (status != FOIBLE_OK)
    return status;
  /* A script's errors come with the report of the operation. */
  foible_load_string(context, "rpn.lua", quirks, strlen(quirks));
  status = foible_apply(context, &options, &report);
  foible_free(context);
  describe(report);
  const char *output = foible_report_output(report, &size);
  if (output)
    fwrite(output, 1, size, stdout);
  foible_report_free(report);
  return status;
}

int main(int argc, char **argv) {
  char *module = NULL;
  size_t size = 0;
  FILE *ir = open_memstream(&module, &size);
  const bool understood = ir && argc == 3 && emit_module(argv[1], ir);
  if (ir)
    fclose(ir);
  if (!understood)
    fputs("usage: rpn FORMULA BACKEND, with a formula such as '9 x /'\n", stderr);
  const foible_status status = understood ? compile(module, size, argv[2]) : FOIBLE_USAGE;
  free(module);
  return (int)status;
}
