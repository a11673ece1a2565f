/* Any back end's code, compiled for this machine. */
#ifndef FOIBLE_RUN_SIMULATE_H
#define FOIBLE_RUN_SIMULATE_H

#include "run/launch.h"

/* The function of the image that is a ThreadBody. */
#define SIMULATE_ENTRY "foible.body"

/* Takes a prepared device to an object file, in `image`. False after an error. */
bool simulate_compile(Launch *launch);

#endif
