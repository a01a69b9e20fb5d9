/* Reads the value of one option, of each sl_option_type. */
#include "config/names.h"
#include "config/number.h"
#include "config/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const sl_option *option;
    sl_span text;
    const sl_place *place;
    const char *section;
    sl_error *err;
} typed_value;

/* What one kind of number may carry, and how to say so. */
typedef struct {
    unsigned units;
    const char *noun, *unit_hint;
} number_kind;

static const number_kind whole_kind = {SL_UNIT_NONE | SL_UNIT_PREFIX | SL_UNIT_BYTES,
                                       "a whole number", "k, M, G, Ki, Mi or Gi, and B"};
static const number_kind real_kind = {SL_UNIT_NONE | SL_UNIT_PREFIX | SL_UNIT_HERTZ |
                                          SL_UNIT_PERCENT,
                                      "a number", "k, M, G, Ki, Mi or Gi, and Hz; or %"};
static const number_kind time_kind = {SL_UNIT_NONE | SL_UNIT_SECONDS, "a time", "us, ms or s"};
static const number_kind amount_kind = {
    SL_UNIT_NONE | SL_UNIT_PREFIX | SL_UNIT_BYTES | SL_UNIT_PERCENT,
    "a whole number, or a share such as 50% or 0.5", "k, M, G, Ki, Mi or Gi; or %"};
static const number_kind range_kind = {
    SL_UNIT_NONE | SL_UNIT_PREFIX | SL_UNIT_HERTZ | SL_UNIT_PERCENT, "two numbers, as in '0, 100'",
    "k, M, G, Ki, Mi or Gi, and Hz; or %"};

/* "'size' must be WHAT, not 'TEXT'HINT" */
static sl_status refuse(const typed_value *v, const char *what, const char *hint)
{
    sl_error_at(v->err, SL_REFUSED, v->place, v->section, "'%s' must be %s, not '%.*s'%s",
                v->option->name, what, sl_span_shown(v->text), v->text.begin, hint);
    return SL_REFUSED;
}

/* `what` already lists the words, so only a near one is worth a hint. */
static sl_status refuse_word(const typed_value *v, const char *what, const char *const *words)
{
    if (!sl_nearest_name(v->text.begin, words))
        return refuse(v, what, "");
    return refuse(v, what, sl_suggest(v->text, words).text);
}

/* Lists `first` and all the words, since the nearest in spelling may be the furthest in sense. */
static sl_status refuse_choice(const typed_value *v, const char *first, const char *const *words)
{
    char what[512];
    snprintf(what, sizeof what, "%s", first);
    for (int i = 0; words[i]; i++) {
        const char *joint = words[i + 1] ? ", " : " or ";
        snprintf(what + strlen(what), sizeof what - strlen(what), "%s%s", *what ? joint : "",
                 words[i]);
    }
    return refuse_word(v, what, words);
}

static sl_status parse_number(const typed_value *v, sl_span text, const number_kind *kind,
                              sl_number *number)
{
    if (!sl_number_parse(text, number))
        return refuse(v, kind->noun, "");
    if (number->unit & kind->units)
        return isfinite(number->value) ? SL_OK : refuse(v, kind->noun, "; that is too large");
    if (strchr(",._'0123456789", *number->suffix.begin))
        return refuse(v, kind->noun, "; write decimals with a point, and do not group digits");
    char hint[512];
    snprintf(hint, sizeof hint, "; '%.*s' is no unit for it: it takes %s",
             sl_span_shown(number->suffix), number->suffix.begin, kind->unit_hint);
    return refuse(v, kind->noun, hint);
}

/* A long double holds every int64_t. */
static sl_status check_limits(const typed_value *v, long double value)
{
    const sl_option *o = v->option;
    const bool has_most = o->most > o->least || (o->most == o->least && o->most != 0);
    const bool too_low = value < o->least && (has_most || o->least != 0);
    if (!too_low && !(has_most && value > o->most))
        return SL_OK;
    const double limit = too_low ? o->least : o->most;
    char what[64];
    snprintf(what, sizeof what, limit == floor(limit) ? "at %s %.19g%s" : "at %s %g%s",
             too_low ? "least" : "most", limit, o->type == SL_OPTION_SECONDS ? " s" : "");
    return refuse(v, what, "");
}

static sl_status parse_integer(const typed_value *v, int64_t *field)
{
    const char *const *words = v->option->words;
    const int word = sl_name_index(v->text, words);
    if (word >= 0) {
        *field = -1 - word;
        return SL_OK;
    }
    sl_number number;
    if (words && !sl_number_parse(v->text, &number))
        return refuse_choice(v, whole_kind.noun, words);
    if (parse_number(v, v->text, &whole_kind, &number) != SL_OK ||
        check_limits(v, number.is_whole ? (long double)number.whole : number.value) != SL_OK)
        return SL_REFUSED;
    if (!number.is_whole)
        return refuse(v, fabs(number.value) < 0x1p63 ? whole_kind.noun : "within 2^63 of 0", "");
    if (words && number.whole < 0) /* it would pass for a word */
        return refuse(v, "at least 0", "");
    *field = number.whole;
    return SL_OK;
}

static sl_status parse_real(const typed_value *v, const number_kind *kind, double *field)
{
    sl_number number;
    if (parse_number(v, v->text, kind, &number) != SL_OK || check_limits(v, number.value) != SL_OK)
        return SL_REFUSED;
    if (kind == &time_kind && number.value < 0)
        return refuse(v, "at least 0", "");
    *field = number.value;
    return SL_OK;
}

static sl_status parse_amount(const typed_value *v, sl_amount *field)
{
    sl_number number;
    if (parse_number(v, v->text, &amount_kind, &number) != SL_OK)
        return SL_REFUSED;
    const bool is_share = number.unit == SL_UNIT_PERCENT || !number.is_whole;
    if (number.value < 0 || (is_share && number.value > 1))
        return refuse(v, amount_kind.noun, "");
    *field = (sl_amount){number.value, is_share};
    return is_share ? SL_OK : check_limits(v, number.value);
}

static sl_status parse_range(const typed_value *v, double field[2])
{
    sl_span ends[2];
    if (sl_span_split(v->text, ends, 2) != 2)
        return refuse(v, range_kind.noun, "");
    for (int i = 0; i < 2; i++) {
        sl_number number;
        if (parse_number(v, ends[i], &range_kind, &number) != SL_OK ||
            check_limits(v, number.value) != SL_OK)
            return SL_REFUSED;
        field[i] = number.value;
    }
    return field[0] < field[1] ? SL_OK : refuse(v, "a lower number and then a higher one", "");
}

/* Takes the text of one axis from `rest`. True if another follows. */
static bool take_axis(sl_span *rest, sl_span *axis)
{
    for (*axis = (sl_span){rest->begin, rest->begin}; rest->begin < rest->end;) {
        if (sl_span_take(rest, "x") || sl_span_take(rest, "X") || sl_span_take(rest, "\u00d7"))
            return true;
        axis->end = ++rest->begin;
    }
    return false;
}

static sl_status parse_shape(const typed_value *v, sl_shape *field)
{
    *field = (sl_shape){0};
    sl_span rest = v->text;
    for (bool more = !sl_span_is(rest, "scalar"); more;) {
        sl_span axis;
        sl_number size;
        more = take_axis(&rest, &axis);
        if (!sl_number_parse(axis, &size) || !(size.unit & whole_kind.units) || !size.is_whole ||
            size.whole < 1)
            return refuse(v, "a shape such as 256 or 1080x1920, each size 1 or more", "");
        if (field->rank == SL_MAX_RANK) {
            char what[64];
            snprintf(what, sizeof what, "a shape of at most %d axes", SL_MAX_RANK);
            return refuse(v, what, "");
        }
        field->size[field->rank++] = size.whole;
    }
    return SL_OK;
}

static sl_status parse_switch(const typed_value *v, bool *field)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    const int word = sl_name_index(v->text, words);
    if (word < 0)
        return refuse_word(v, "yes or no", words);
    *field = word % 2;
    return SL_OK;
}

static sl_status parse_choice(const typed_value *v, const char *const *words, int *field)
{
    *field = sl_name_index(v->text, words);
    return *field >= 0 ? SL_OK : refuse_choice(v, "", words);
}

static sl_status parse_type(const typed_value *v, sl_type *field)
{
    const char *names[SL_TYPE_COUNT + 1] = {0};
    for (int type = 0; type < SL_TYPE_COUNT; type++)
        names[type] = sl_type_name((sl_type)type);
    int index;
    const sl_status status = parse_choice(v, names, &index);
    if (status == SL_OK)
        *field = (sl_type)index;
    return status;
}

sl_status sl_option_parse(const sl_option *option, const char *text, const sl_place *place,
                          const char *section, void *options, sl_error *err)
{
    const typed_value v = {option, sl_span_trim(sl_span_of(text)), place, section, err};
    void *field = (char *)options + option->offset;
    if (!*text)
        return sl_error_at(err, SL_REFUSED, place, section, "'%s' needs a value", option->name);
    switch (option->type) {
    case SL_OPTION_INTEGER:
        return parse_integer(&v, field);
    case SL_OPTION_NUMBER:
        return parse_real(&v, &real_kind, field);
    case SL_OPTION_SECONDS:
        return parse_real(&v, &time_kind, field);
    case SL_OPTION_SWITCH:
        return parse_switch(&v, field);
    case SL_OPTION_CHOICE:
        return parse_choice(&v, option->words, field);
    case SL_OPTION_TYPE:
        return parse_type(&v, field);
    case SL_OPTION_SHAPE:
        return parse_shape(&v, field);
    case SL_OPTION_RANGE:
        return parse_range(&v, field);
    case SL_OPTION_AMOUNT:
        return parse_amount(&v, field);
    case SL_OPTION_TEXT:
        *(const char **)field = text;
        break;
    }
    return SL_OK;
}
