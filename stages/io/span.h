/* The part of an input that `start` and `duration` keep, whatever its format. */
#ifndef SL_IO_SPAN_H
#define SL_IO_SPAN_H

#include "io/format.h"

/* Once the format has opened: turns the options into frames. */
sl_status sl_span_open(sl_reader *reader, sl_error *err);
/* The reader's `source`, with only the frames that are kept. */
sl_source sl_span_source(const sl_reader *reader);

#endif
