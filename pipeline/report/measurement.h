/* What `devices --measure` found: tables for a terminal, and a picture of the memory mountain. */
#ifndef SL_REPORT_MEASUREMENT_H
#define SL_REPORT_MEASUREMENT_H

#include "measure/measure.h"

#include <stdio.h>

void sl_measurement_write_text(FILE *out, const sl_measurement *measurement);
void sl_mountain_write_svg(FILE *out, const sl_measurement *measurement, const sl_backend *backend);

#endif
