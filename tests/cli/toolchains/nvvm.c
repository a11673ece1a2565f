/* Has libNVVM verify and compile its standard input, and prints the PTX or the log. */
#include <nvvm.h>
#include <stdio.h>

int main(void) {
  static char text[1 << 26];
  const size_t size = fread(text, 1, sizeof text, stdin);
  const char *options[] = {"-arch=compute_90"};
  nvvmProgram program;
  nvvmCreateProgram(&program);
  const int failed = nvvmAddModuleToProgram(program, text, size, "input") || nvvmVerifyProgram(program, 1, options) ||
                     nvvmCompileProgram(program, 1, options);
  (failed ? nvvmGetProgramLog : nvvmGetCompiledResult)(program, text);
  fputs(text, failed ? stderr : stdout);
  return failed;
}
