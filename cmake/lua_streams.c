/* A static Lua that was compiled for programs reaches the standard streams in a way that a shared library cannot link.
 * Libraries.cmake points it at these instead. */
#include <stdio.h>

FILE *lua_stream_stdin, *lua_stream_stdout, *lua_stream_stderr;

__attribute__((constructor)) static void find_streams(void) {
  lua_stream_stdin = stdin;
  lua_stream_stdout = stdout;
  lua_stream_stderr = stderr;
}
