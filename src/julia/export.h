/* A back end's quirks.jl. */
#ifndef FOIBLE_JULIA_EXPORT_H
#define FOIBLE_JULIA_EXPORT_H

#include "check/check.h"

/* The file's text, which counts only if no error was reported. */
const char *export_julia(Job *job, const Program *program, const char *backend_name, const CheckOptions *options,
                         Verdicts *verdicts);

#endif
