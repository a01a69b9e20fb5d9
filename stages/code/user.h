/* What `map` and `kernel` share. */
#ifndef SL_STAGES_USER_H
#define SL_STAGES_USER_H

#include "slipstream/fusion.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const char sl_user_text[];
extern const sl_port sl_user_inputs[];

/* Settles the type of the result: `to` if that option is given, or else the first input's. */
sl_status sl_user_choose_type(sl_node *node, sl_type to, sl_error *err);

/* An expression that converts the variable `name` to `type`. */
sl_description sl_user_conversion(sl_type type, const char *name);

/* Ends a function whose result is in the variable sl_result. */
void sl_user_write_return(const sl_node *node, sl_code *code);

#ifdef __cplusplus
}
#endif
#endif
