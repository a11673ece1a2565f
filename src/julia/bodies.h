/* The claims of a script's methods whose bodies are Julia source. An audit of the exported file decides them. */
#ifndef FOIBLE_JULIA_BODIES_H
#define FOIBLE_JULIA_BODIES_H

#include "julia/plan.h"

/* `text` is the file with each of them declared consistent. Settles how they are declared; false if there are none. */
bool bodies_decide(Job *job, const Program *program, const CheckOptions *options, const JuliaPackage *package,
                   const char *backend, const char *text, Exports exports, Verdicts *verdicts);

#endif
