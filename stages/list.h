#ifndef SL_STAGES_LIST_H
#define SL_STAGES_LIST_H

#include "slipstream/stage.h"

/* The built-in stages, in the order of the manual. Ends with NULL. */
extern const sl_stage *const sl_builtin_stages[];

#endif
