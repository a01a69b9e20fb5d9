/* One line on a terminal, drawn again and again during a run. */
#ifndef SL_REPORT_PROGRESS_H
#define SL_REPORT_PROGRESS_H

#include "run/run.h"

#include <stdio.h>

void sl_progress_draw(FILE *terminal, const sl_progress *progress);
void sl_progress_erase(FILE *terminal);

#endif
