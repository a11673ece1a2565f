#ifndef FOIBLE_PROVE_EXECUTE_ANSWER_H
#define FOIBLE_PROVE_EXECUTE_ANSWER_H

#include "prove/execute/interpret.h"

/* Takes a STEP_ASK of a run. */
Bits answer_ask(Machine *machine, const Input *input, const Step *step);

#endif
