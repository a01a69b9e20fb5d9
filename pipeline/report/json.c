#include "report/json.h"

#include <stdlib.h>
#include <string.h>

/* The bytes in the character that starts `text`, or 0 if none does. */
static size_t character_bytes(const char *text)
{
    for (size_t bytes = 1; bytes <= 4 && text[bytes - 1]; bytes++) {
        json_t *valid = json_stringn(text, bytes);
        if (valid) {
            json_decref(valid);
            return bytes;
        }
    }
    return 0;
}

json_t *sl_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    char *mended = value || !text ? NULL : malloc(3 * strlen(text) + 1);
    if (!mended)
        return value;
    char *end = mended;
    while (*text) {
        const size_t bytes = character_bytes(text);
        end = bytes ? mempcpy(end, text, bytes) : stpcpy(end, "\xEF\xBF\xBD");
        text += bytes ? bytes : 1;
    }
    value = json_stringn(mended, (size_t)(end - mended));
    free(mended);
    return value;
}

void sl_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, sl_json_text(text));
}

void sl_json_set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void sl_json_set_device(json_t *object, const sl_backend *backend)
{
    sl_json_set_text(object, "device", backend->name);
    sl_json_set_text(object, "device_description", backend->description);
    sl_json_set_text(object, "why_no_gpu", backend->why_no_gpu[0] ? backend->why_no_gpu : NULL);
    const int sms = backend->allotment.multiprocessors;
    json_object_set_new(object, "sms", sms > 0 ? json_integer(sms) : json_null());
}

sl_status sl_json_write(FILE *out, json_t *root, sl_error *err)
{
    if (!root)
        return sl_out_of_memory(err);
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(root);
    return SL_OK;
}
