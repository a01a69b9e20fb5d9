/*
 * A model as a JSON object. Every version that was ever written stays readable: a key is never
 * removed and never changes its meaning, and a new key comes with a new version.
 */
#include "backend/model.h"

#include "base/file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define VERSION_KEY "slipstream_model"
enum { VERSION = 1, MOST_BYTES = 1 << 16, MOST_KEYS = 64 };

/* Within these, no time in a run is too long or too short for the clock of `sim`. */
static const struct {
    double least, most;
    const char *words;
} ranges[] = {
    [SL_MODEL_AMOUNT] = {1e-3, 1e6, "a number from 0.001 to 1000000"},
    [SL_MODEL_TIME] = {0, 1e6, "a number from 0 to 1000000"},
    [SL_MODEL_COUNT] = {1, 1e6, "a whole number from 1 to 1000000"},
    [SL_MODEL_SWITCH] = {0, 1, "true or false"},
};
enum { MOST_CORES = 1024 }; /* each is a real thread */

#define refuse(err, path, ...)                                                                     \
    sl_error_at(err, SL_REFUSED, &(sl_place){.file = (path)}, NULL, __VA_ARGS__)

static sl_status take_value(const char *path, const sl_model_key *key, const json_t *value,
                            sl_model *model, sl_error *err)
{
    const bool is_switch = key->type == SL_MODEL_SWITCH;
    const double number = is_switch ? json_is_true(value) : json_number_value(value);
    if (!(is_switch ? json_is_boolean(value) : json_is_number(value)) ||
        number < ranges[key->type].least || number > ranges[key->type].most ||
        (key->type == SL_MODEL_COUNT && number != floor(number)))
        return refuse(err, path, "'%s' needs %s", key->name, ranges[key->type].words);
    void *field = (char *)model + key->offset;
    if (is_switch)
        *(bool *)field = number != 0;
    else if (key->type == SL_MODEL_COUNT)
        *(int *)field = (int)number;
    else
        *(double *)field = number;
    return SL_OK;
}

static sl_status take_description(const char *path, const json_t *value, sl_model *model,
                                  sl_error *err)
{
    const char *text = json_string_value(value);
    bool fits = text && strlen(text) < sizeof model->description;
    for (const char *c = text; fits && *c; c++)
        fits = (unsigned char)*c >= ' ';
    if (!fits)
        return refuse(err, path, "'description' needs one line of text, of at most %zu bytes",
                      sizeof model->description - 1);
    snprintf(model->description, sizeof model->description, "%s", text);
    return SL_OK;
}

static sl_status take_key(const char *path, const char *name, const json_t *value, sl_model *model,
                          sl_error *err)
{
    if (strcmp(name, "description") == 0)
        return take_description(path, value, model, err);
    const char *known[MOST_KEYS] = {"description"};
    for (const sl_model_key *key = sl_model_keys; key->name; key++) {
        if (strcmp(name, key->name) == 0)
            return take_value(path, key, value, model, err);
        known[1 + (key - sl_model_keys)] = key->name;
    }
    const char *nearest = sl_nearest_name(name, known);
    if (nearest)
        return refuse(err, path, "unknown key '%s'; did you mean '%s'?", name, nearest);
    return refuse(err, path,
                  "unknown key '%.256s'; 'slipstream devices --measure --save' writes them all",
                  name);
}

static sl_status take_model(const char *path, json_t *root, sl_model *model, sl_error *err)
{
    const json_int_t version = json_integer_value(json_object_get(root, VERSION_KEY));
    if (version < 1)
        return refuse(err, path, "not a model: it needs \"" VERSION_KEY "\": %d, its version",
                      VERSION);
    if (version > VERSION)
        return refuse(err, path,
                      "this model is of version %lld, and this Slipstream reads up to version %d; "
                      "update it, or measure again",
                      version, VERSION);
    json_object_del(root, VERSION_KEY);
    model->saved = true;
    snprintf(model->description, sizeof model->description, "an unnamed GPU");
    const char *name;
    const json_t *value;
    json_object_foreach (root, name, value)
        SL_TRY(take_key(path, name, value, model, err));
    if (model->cores > MOST_CORES)
        return refuse(err, path, "'cores' may be at most %d", MOST_CORES);
    return SL_OK;
}

static sl_status read_text(const char *path, char *text, size_t *bytes, sl_error *err)
{
    const int code = sl_file_read_start(path, text, MOST_BYTES + 1, bytes);
    if (code == ENOENT && !strpbrk(path, "./"))
        return sl_refuse(err, NULL,
                         "unknown model '%s'; use current, early, or a file from "
                         "'slipstream devices --measure --save FILE'",
                         path);
    if (code != 0)
        return sl_fail(err, NULL, "cannot read the model '%s': %s", path, strerror(code));
    if (*bytes > MOST_BYTES)
        return refuse(err, path, "not a model: it is longer than %d bytes", MOST_BYTES);
    return SL_OK;
}

sl_status sl_model_load(const char *path, sl_model *model, sl_error *err)
{
    char text[MOST_BYTES + 1];
    size_t bytes = 0;
    SL_TRY(read_text(path, text, &bytes, err));
    const size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t why;
    json_t *root = json_loadb(text + mark, bytes - mark, JSON_REJECT_DUPLICATES, &why);
    if (!root)
        return sl_error_at(err, SL_REFUSED, &(sl_place){path, (int)sl_max(why.line, 1)}, NULL,
                           "a model is a JSON object: %s", why.text);
    const sl_status status = take_model(path, root, model, err);
    json_decref(root);
    return status;
}

/* Within its range, so that what was saved can be loaded, and to the digits that can be measured.
 */
static json_t *json_of_value(const sl_model *model, const sl_model_key *key)
{
    const double value =
        fmin(fmax(sl_model_value(model, key), ranges[key->type].least), ranges[key->type].most);
    if (key->type == SL_MODEL_SWITCH)
        return json_boolean(value != 0);
    return key->type == SL_MODEL_COUNT ? json_integer((json_int_t)value)
                                       : json_real(rint(value * 1000) / 1000);
}

json_t *sl_model_json(const sl_model *model)
{
    json_t *root = json_pack("{si ss}", VERSION_KEY, VERSION, "description", model->description);
    for (const sl_model_key *key = sl_model_keys; key->name; key++)
        json_object_set_new(root, key->name, json_of_value(model, key));
    return root;
}
