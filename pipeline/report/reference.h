/* The reference to stages, written from their descriptors: for a terminal, as JSON, and as the
 * manual's page. Each list of stages ends with NULL. */
#ifndef SL_REPORT_REFERENCE_H
#define SL_REPORT_REFERENCE_H

#include "slipstream/stage.h"

#include <jansson.h>

/* [pipeline] is not a stage, but its keys are described in the same way. */
extern const sl_stage sl_reference_settings;

/* "a whole number from 1 to 2^20, or all"; `quote` goes round each word that is typed as it is. */
sl_description sl_reference_values(const sl_option *option, const char *quote);
/* The length of the first sentence of a stage's help. */
int sl_reference_summary_length(const sl_stage *stage);

void sl_reference_write_list(FILE *out, const sl_stage *const *stages);
void sl_reference_write_stage(FILE *out, const sl_stage *stage);

void sl_reference_write_page(FILE *out, const sl_stage *const *stages);
void sl_reference_write_section(FILE *out, const sl_stage *stage);

json_t *sl_reference_json(const sl_stage *stage); /* NULL if memory runs out */

#endif
