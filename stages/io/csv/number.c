#include "io/csv/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 512 }; /* %f prints the largest double in 316 */

/* Walks through a cell, and keeps what strtod should see. */
typedef struct {
    const char *at, *end;
    char *kept;
} scanner;

static bool skip(scanner *s, const char *text)
{
    if (s->at == s->end || *s->at != *text)
        return false;
    const size_t bytes = strlen(text);
    const bool is_there = (size_t)(s->end - s->at) >= bytes && memcmp(s->at, text, bytes) == 0;
    s->at += is_there ? bytes : 0;
    return is_there;
}

static void keep_sign(scanner *s)
{
    if (skip(s, "-") || skip(s, "\u2212"))
        *s->kept++ = '-';
    else
        skip(s, "+");
}

static int keep_digits(scanner *s)
{
    int count = 0;
    for (; s->at < s->end && *s->at >= '0' && *s->at <= '9'; count++)
        *s->kept++ = *s->at++;
    return count;
}

static bool skip_separator(scanner *s, char mark, bool spaces_group)
{
    return skip(s, mark == '.' ? "," : ".") || skip(s, "'") || skip(s, "\u2019") ||
           skip(s, "\u00a0") || skip(s, "\u202f") || (spaces_group && skip(s, " "));
}

/* Thousands may be set apart, but only in whole threes. */
static bool parse(sl_csv_text cell, char mark, bool spaces_group, double *value)
{
    char plain[MOST_BYTES + 1];
    scanner s = {cell.text, cell.text + cell.bytes, plain};
    keep_sign(&s);
    int digits = keep_digits(&s);
    const bool may_group = digits >= 1 && digits <= 3 && s.kept[-digits] != '0';
    while (may_group && skip_separator(&s, mark, spaces_group)) {
        if (keep_digits(&s) != 3)
            return false;
    }
    if (skip(&s, mark == '.' ? "." : ",")) {
        *s.kept++ = '.';
        digits += keep_digits(&s);
    }
    if (skip(&s, "e") || skip(&s, "E")) {
        *s.kept++ = 'e';
        keep_sign(&s);
        digits = keep_digits(&s) > 0 ? digits : 0;
    }
    if (digits == 0 || s.at < s.end)
        return false;
    *s.kept = '\0';
    *value = strtod(plain, NULL);
    return true;
}

static sl_cell_kind parse_word(sl_csv_text cell, double *value)
{
    static const struct {
        const char *word;
        double value;
        sl_cell_kind kind;
    } words[] = {
        {"", NAN, SL_CELL_MISSING},
        {"NA", NAN, SL_CELL_MISSING},
        {"N/A", NAN, SL_CELL_MISSING},
        {"#N/A", NAN, SL_CELL_MISSING},
        {"null", NAN, SL_CELL_MISSING},
        {"None", NAN, SL_CELL_MISSING},
        {"nan", NAN, SL_CELL_NUMBER},
        {"-nan", NAN, SL_CELL_NUMBER},
        {"inf", INFINITY, SL_CELL_NUMBER},
        {"infinity", INFINITY, SL_CELL_NUMBER},
        {"+inf", INFINITY, SL_CELL_NUMBER},
        {"-inf", -INFINITY, SL_CELL_NUMBER},
        {"-infinity", -INFINITY, SL_CELL_NUMBER},
    };
    for (size_t w = 0; w < sizeof words / sizeof *words; w++) {
        if (sl_csv_text_is(cell, words[w].word)) {
            *value = words[w].value;
            return words[w].kind;
        }
    }
    return SL_CELL_TEXT;
}

sl_cell_kind sl_csv_number(sl_csv_text cell, char delimiter, char *mark, double *value)
{
    if (cell.bytes > MOST_BYTES)
        return SL_CELL_TEXT;
    const bool spaces_group = cell.quoted || (delimiter != ',' && delimiter != ' ');
    const bool has_comma = !*mark && memchr(cell.text, ',', (size_t)cell.bytes);
    if (*mark || (!has_comma && !memchr(cell.text, '.', (size_t)cell.bytes)))
        return parse(cell, *mark == ',' ? ',' : '.', spaces_group, value) ? SL_CELL_NUMBER
                                                                          : parse_word(cell, value);
    double by_point = 0, by_comma = 0;
    const bool point_fits = parse(cell, '.', spaces_group, &by_point);
    const bool comma_fits = parse(cell, ',', spaces_group, &by_comma);
    *value = comma_fits && (has_comma || !point_fits) ? by_comma : by_point;
    if (point_fits == comma_fits)
        return point_fits ? SL_CELL_AMBIGUOUS : SL_CELL_TEXT;
    *mark = point_fits ? '.' : ',';
    return SL_CELL_NUMBER;
}
