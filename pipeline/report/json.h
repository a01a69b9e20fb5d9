/* The pieces that all our JSON is made of. */
#ifndef SL_REPORT_JSON_H
#define SL_REPORT_JSON_H

#include "backend/backend.h"

#include <jansson.h>

/* jansson refuses bytes that are not UTF-8, as a path's may be: here they become U+FFFD. NULL
 * becomes null. */
json_t *sl_json_text(const char *text);

void sl_json_set_text(json_t *object, const char *key, const char *text);
void sl_json_set_integer(json_t *object, const char *key, int64_t value);
void sl_json_set_device(json_t *object, const sl_backend *backend);

/* Writes `root` and releases it. A NULL `root` means that memory ran out. */
sl_status sl_json_write(FILE *out, json_t *root, sl_error *err);

#endif
