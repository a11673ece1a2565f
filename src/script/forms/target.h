/* The forms that describe a target rather than a quirk. */
#ifndef FOIBLE_SCRIPT_FORMS_TARGET_H
#define FOIBLE_SCRIPT_FORMS_TARGET_H

#include "script/forms/form.h"

int backend_define(lua_State *L);
int protocol_define(lua_State *L);
int runtime_define(lua_State *L);
int model_define(lua_State *L);

#endif
