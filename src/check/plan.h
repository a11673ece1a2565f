/* Decides where each quirk is to be checked, and says why it is left out elsewhere. */
#ifndef FOIBLE_CHECK_PLAN_H
#define FOIBLE_CHECK_PLAN_H

#include "check/check.h"

typedef VEC(const Selection *) Selections;

/* A selection for each named back end or, with no names, for all. A wrong name is reported as misuse. */
Selections plan_backends(Job *job, const Program *program, const char *const *names);

/* A check for each quirk on each back end where it is in force and supported. Where the back ends were `asked` for by
 * name, a user's quirk that one cannot support is an error, and otherwise a note. */
Checks plan_checks(Job *job, const Program *program, Quirks quirks, Selections selections, bool asked);
/* The checks in the order in which their throw sites are numbered. Those that `lower` leaves out of the whole library
 * come last, so that the rest have the same numbers with or without them. */
Checks plan_numbering(Job *job, const Program *program, Checks checks);

#endif
