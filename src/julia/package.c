#include "julia/package.h"

const JuliaPackage *package_require(const Program *program, const char *backend_name, Diags *diags) {
  const Backend *backend = program_require_backend(program, backend_name, diags);
  if (!backend)
    return NULL;
  for (; backend; backend = backend->extends)
    for (size_t i = program->julia_packages.count; i-- > 0;)
      if (string_equal(program->julia_packages.items[i]->backend, backend->name))
        return program->julia_packages.items[i];
  diag_help(diags, diag_misuse(diags, "usage", NULL, "the back end `%s` has no Julia package", backend_name),
            "describe one with q.julia_package(\"%s\", { ... })", backend_name);
  return NULL;
}
