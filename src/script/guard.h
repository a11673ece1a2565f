/* The `when` of a definition. */
#ifndef FOIBLE_SCRIPT_GUARD_H
#define FOIBLE_SCRIPT_GUARD_H

#include "script/form.h"

Guard guard_read(Form *form);

#endif
