/* The launches of a batch, as `check` shows them. */
#ifndef SL_REPORT_LAUNCHES_H
#define SL_REPORT_LAUNCHES_H

#include "run/rehearsal.h"

#include <jansson.h>

void sl_launches_write_text(FILE *out, const sl_plan *plan, const sl_rehearsal *rehearsal);
json_t *sl_launches_json(const sl_rehearsal *rehearsal);

#endif
