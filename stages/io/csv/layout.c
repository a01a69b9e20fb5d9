/*
 * The table starts at the first row whose wanted cells are all numbers, and the last row of words
 * before that is its header. A row that mixes the two is never passed over silently, unless a
 * header follows it: it may be data with a slip in it.
 */
#include "io/csv/layout.h"

#include "io/csv/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DELIMITERS "\t;|, " /* the least likely to be there for another reason first */
enum { MOST_ROWS_BEFORE = 1000 };

typedef struct {
    const sl_reader *reader;
    const sl_csv_options *options;
    sl_csv_rows *rows;
    sl_csv_layout *layout;
    sl_error *err;

    sl_csv_cells wanted; /* the option `columns` */
    bool wants_names;
    sl_csv_cells cells, names;
    sl_csv_text header; /* a copy, from malloc */
    int64_t header_line;
    bool header_is_comment, follows_title, repeats_title;
    int64_t mixed_line; /* the first since the header that mixes numbers and words, or 0 */
    sl_description mixed_cell;
    int64_t word_rows; /* below a header that was found by its names */
} search;

sl_description sl_csv_excerpt(sl_csv_text cell)
{
    enum { MOST = 40 };
    sl_description d = {0};
    for (int i = 0; i < cell.bytes && i < MOST; i++)
        d.text[i] = iscntrl((unsigned char)cell.text[i]) ? '?' : cell.text[i];
    if (cell.bytes > MOST)
        strcpy(d.text + MOST, "...");
    return d;
}

static void split(const search *s, sl_csv_text row, char delimiter, sl_csv_cells *cells)
{
    if (!sl_csv_split(row, delimiter, cells))
        sl_fail(s->err, s->reader->node, "out of memory");
}

/* The column that an item of `columns` gives by number, or -1. */
static int number_of(sl_csv_text item)
{
    int64_t number = item.bytes > 0 && !item.quoted ? 0 : -1;
    for (int i = 0; i < item.bytes && number >= 0; i++)
        number = isdigit((unsigned char)item.text[i])
                     ? sl_min(10 * number + item.text[i] - '0', INT32_MAX)
                     : -1;
    return (int)number;
}

static int column_of(sl_csv_text item, const sl_csv_cells *names)
{
    const int number = number_of(item);
    for (int c = 0; number < 0 && c < names->count; c++) {
        if (names->cell[c].bytes == item.bytes &&
            strncasecmp(names->cell[c].text, item.text, (size_t)item.bytes) == 0)
            return c;
    }
    return number;
}

/* Splits the row, if `delimiter` may be what parts its cells. */
static bool splits_at(search *s, sl_csv_text row, char delimiter)
{
    if (delimiter == ',' && s->layout->mark == ',' && !memchr(row.text, '"', (size_t)row.bytes))
        return false;
    split(s, row, delimiter, &s->cells);
    return s->cells.count > 1;
}

/* Splits the row at its likeliest delimiter other than spaces. */
static char split_likeliest(search *s, sl_csv_text row)
{
    for (const char *d = DELIMITERS; *d != ' '; d++) {
        if (splits_at(s, row, *d))
            return *d;
    }
    const char none = s->layout->mark == ',' ? ';' : ',';
    split(s, row, none, &s->cells);
    return none;
}

/* The first of the wanted cells that is not a number; NULL if there is none. */
static const sl_csv_text *first_word(const search *s, char delimiter)
{
    static const sl_csv_text absent = {"", 0, false};
    const bool wants_all = s->wanted.count == 0;
    for (int i = 0; i < (wants_all ? s->cells.count : s->wanted.count); i++) {
        const int c = wants_all ? i : column_of(s->wanted.cell[i], &s->names);
        if (c < 0 || c >= s->cells.count)
            return &absent;
        if (sl_csv_number(s->cells.cell[c], delimiter, &(char){0}, &(double){0}) == SL_CELL_TEXT)
            return &s->cells.cell[c];
    }
    return NULL;
}

static bool is_data(search *s, sl_csv_text row)
{
    char *delimiter = &s->layout->delimiter;
    if (s->wants_names) {
        split(s, row, *delimiter, &s->cells);
        return !first_word(s, *delimiter);
    }
    for (const char *d = DELIMITERS; *d; d++) {
        if (splits_at(s, row, *d) && !first_word(s, *delimiter = *d))
            return true;
    }
    *delimiter = split_likeliest(s, row);
    return !first_word(s, *delimiter);
}

static bool holds_wanted_names(const search *s)
{
    for (int i = 0; i < s->wanted.count; i++) {
        if (column_of(s->wanted.cell[i], &s->cells) < 0)
            return false;
    }
    return true;
}

static bool has_wanted_names(search *s, sl_csv_text row)
{
    s->layout->delimiter = split_likeliest(s, row);
    for (const char *d = DELIMITERS; *d && !holds_wanted_names(s); d++)
        split(s, row, s->layout->delimiter = *d, &s->cells);
    return holds_wanted_names(s);
}

static void keep_header(search *s, sl_csv_text row, bool is_comment)
{
    char *copy = malloc((size_t)row.bytes + 1);
    if (!copy) {
        sl_fail(s->err, s->reader->node, "out of memory");
        return;
    }
    s->follows_title = s->header.text && !s->header_is_comment;
    s->repeats_title = s->follows_title && row.bytes == s->header.bytes &&
                       memcmp(row.text, s->header.text, (size_t)row.bytes) == 0;
    s->layout->empty_rows = 0;
    free((char *)s->header.text);
    s->header = (sl_csv_text){memcpy(copy, row.text, (size_t)row.bytes), row.bytes, false};
    s->header_line = s->rows->line;
    s->header_is_comment = is_comment;
    s->mixed_line = 0;
    if (s->wants_names)
        split(s, s->header, s->layout->delimiter, &s->names);
}

/* Was any cell meant as a number? #DIV/0! was. */
static bool looks_numeric(const sl_csv_cells *cells)
{
    for (int c = 0; c < cells->used; c++) {
        const sl_csv_text cell = cells->cell[c];
        int at = 0;
        while (at < cell.bytes && at < 4 && !isalnum((unsigned char)cell.text[at]))
            at++;
        const bool is_error =
            cell.bytes > 1 && *cell.text == '#' && strchr("!?", cell.text[cell.bytes - 1]);
        if (is_error || (at < cell.bytes && isdigit((unsigned char)cell.text[at])))
            return true;
    }
    return false;
}

/* pandas writes ",0,1,2" above columns that have no names. */
static bool counts_columns(const sl_csv_cells *cells)
{
    bool counts = cells->used > 1 && cells->cell[0].bytes == 0;
    for (int c = 1; counts && c < cells->used; c++)
        counts = number_of(cells->cell[c]) == c - 1;
    return counts;
}

/* True if the table starts at this row. */
static bool examine(search *s, sl_csv_text row)
{
    const int64_t given = s->options->header, line = s->rows->line;
    const bool is_comment = sl_csv_is_comment(row);
    if (is_comment)
        row = (sl_csv_text){row.text + 1, row.bytes - 1, false};
    if (line < given || (row.bytes == 5 && strncmp(row.text, "sep=", 4) == 0))
        return false;
    if (s->wants_names && !s->header.text) {
        if ((given < 0 || line == given) && has_wanted_names(s, row))
            keep_header(s, row, is_comment);
        return false;
    }
    if (line == given || is_comment) {
        if (line == given || (given < 0 && !s->wants_names && !s->mixed_line &&
                              (!s->header.text || s->header_is_comment)))
            keep_header(s, row, is_comment);
        return false;
    }
    if (sl_csv_text_is(row, "\"\"")) { /* one empty cell, or an empty row below a title */
        s->layout->empty_rows++;
        return false;
    }
    const bool is_numbers = is_data(s, row);
    if (given >= 0 || (is_numbers && (s->header.text || !counts_columns(&s->cells))))
        return true;
    if (!is_numbers && looks_numeric(&s->cells) && !s->mixed_line) {
        s->mixed_line = line;
        s->mixed_cell = sl_csv_excerpt(*first_word(s, s->layout->delimiter));
    } else if ((is_numbers || !looks_numeric(&s->cells)) && !s->wants_names) {
        keep_header(s, row, false);
    }
    s->word_rows += s->wants_names;
    return false;
}

static sl_status find_table(search *s)
{
    const sl_input *in = s->rows->in;
    int64_t before = 0;
    while (sl_csv_next_row(s->rows, s->err) == SL_OK && s->rows->has_row) {
        const sl_csv_text row = sl_csv_row(s->rows);
        if (memchr(row.text, '\0', (size_t)row.bytes))
            return sl_fail(s->err, in->node,
                           "%s is not CSV in UTF-8: it is binary, or UTF-16; save it as CSV",
                           in->name);
        if (examine(s, row))
            break;
        before += s->rows->line > s->options->header && !sl_csv_is_comment(row);
        s->rows->has_row = before <= MOST_ROWS_BEFORE;
        if (!s->rows->has_row)
            break;
    }
    if (s->err->status != SL_OK)
        return s->err->status;
    if (sl_stopping(in->node))
        return sl_input_stopped(in, s->err);
    if (s->wants_names && !s->header.text)
        return sl_refuse_option(s->err, in->node, "columns", "%s has no header with the columns %s",
                                in->name, s->options->columns);
    if (s->mixed_line && !*s->mixed_cell.text)
        return sl_refuse_option(s->err, in->node, "columns",
                                "%s:%" PRId64
                                ": the row lacks one of the columns %s, counted from 0",
                                in->name, s->mixed_line, s->options->columns);
    if (s->mixed_line)
        return sl_fail(s->err, in->node,
                       "%s:%" PRId64 ": '%s' is not a number; set 'columns' to those that hold "
                       "numbers, or 'header' to the line of the names",
                       in->name, s->mixed_line, s->mixed_cell.text);
    if (!s->rows->has_row && before > 1 && !s->wants_names)
        return sl_fail(s->err, in->node, "%s has no row of numbers%s", in->name,
                       before > MOST_ROWS_BEFORE
                           ? " in its first 1000; set 'header' to the line above one"
                           : "");
    return SL_OK;
}

/* 1 234,5 is one number between tabs, or alone in its row, but two if spaces part the cells. They
 * do, unless the header shows otherwise. */
static void settle_spaces(search *s)
{
    const sl_csv_text row = sl_csv_row(s->rows);
    char *delimiter = &s->layout->delimiter;
    if (s->wants_names || (*delimiter != '\t' && *delimiter != ' '))
        return;
    split(s, row, '\t', &s->cells);
    const int grouped = s->cells.used;
    const bool has_groups = !first_word(s, '\t') && first_word(s, ' ');
    if (has_groups && splits_at(s, row, ' ') && !first_word(s, ' ')) {
        const int spaced = s->cells.used;
        bool is_named = false;
        if (s->header.text && !s->header_is_comment) {
            split(s, s->header, ' ', &s->cells);
            const int words = s->cells.used;
            split_likeliest(s, s->header);
            is_named = s->cells.used == grouped && words != spaced && (grouped > 1 || words == 1);
        }
        const bool is_likely = grouped > 1 || memchr(row.text, ',', (size_t)row.bytes);
        *delimiter = is_named && is_likely ? '\t' : ' ';
        if (is_named != is_likely && !s->reader->repeated)
            sl_warn(s->reader->node,
                    "%s:%" PRId64 ": spaces are taken to part the columns; if they set thousands "
                    "apart, put the numbers in quotes or between semicolons",
                    s->rows->in->name, s->rows->line);
    }
    split(s, row, *delimiter, &s->cells);
}

/* Leaves no names if the row of words was only a title. */
static sl_status match_header(search *s)
{
    const sl_csv_text row = sl_csv_row(s->rows);
    const sl_csv_cells *names = &s->names, *cells = &s->cells;
    const char delimiter = s->layout->delimiter;
    split(s, s->header, delimiter, &s->names);
    if (s->wants_names || (names->count >= cells->used && cells->count >= names->used))
        return s->err->status;
    const bool may_be_one_number =
        delimiter == ',' && cells->count == 2 && !s->layout->mark &&
        sl_csv_number(row, ';', &(char){','}, &(double){0}) == SL_CELL_NUMBER;
    const bool is_title = delimiter == ' ' || s->header_is_comment || s->options->header >= 0 ||
                          (names->used == 1 && !may_be_one_number);
    if (!is_title)
        return sl_fail(s->err, s->reader->node,
                       "%s:%" PRId64 ": the row has %d cells, but the header has %d; set decimal = "
                       "comma if 1,5 is one number, or header = %" PRId64
                       " if that line is a title",
                       s->rows->in->name, s->rows->line, cells->used, names->used, s->header_line);
    s->names.count = s->names.used = 0;
    return SL_OK;
}

static sl_csv_text cell_at(const sl_csv_cells *cells, int c)
{
    return c < cells->count ? cells->cell[c] : (sl_csv_text){"", 0, false};
}

/* Does the first column only number the rows, as we and pandas write it? */
static bool starts_with_index(const sl_csv_cells *names)
{
    bool others_named = names->used > 1;
    for (int c = 1; c < names->used; c++)
        others_named &= names->cell[c].bytes > 0;
    return others_named && (names->cell[0].bytes == 0 || sl_csv_text_is(names->cell[0], "frame"));
}

/* Words in a comment may only chance to be as many as the columns: "# frame rate 30". */
static bool leaves_out_index(const search *s)
{
    const sl_csv_cells *names = &s->names;
    if (!starts_with_index(names))
        return false;
    if (!s->header_is_comment || s->layout->delimiter != ' ' || s->options->header >= 0)
        return true;
    if (number_of(names->cell[1]) < 0 && number_of(names->cell[names->used - 1]) >= 0)
        return false;
    double first = 1; /* frames count from 0 */
    sl_csv_number(cell_at(&s->cells, 0), ' ', &(char){'.'}, &first);
    if (first != 0 && !s->reader->repeated)
        sl_warn(s->reader->node,
                "%s:%" PRId64 ": the comment is taken as the header, so column 0 is left out; set "
                "'header' to its line to say so, or to 0",
                s->rows->in->name, s->header_line);
    return true;
}

static bool is_unused(const search *s, int c)
{
    return cell_at(&s->names, c).bytes == 0 && cell_at(&s->cells, c).bytes == 0 &&
           s->layout->width > 1;
}

static sl_status choose_columns(const search *s)
{
    sl_csv_layout *l = s->layout;
    l->width = (int)sl_max(sl_max(s->names.used, s->cells.used), 1);
    if (!(l->order = calloc((size_t)l->width + (size_t)s->wanted.count, sizeof *l->order)))
        return sl_fail(s->err, s->reader->node, "out of memory");
    for (l->kept = 0; l->kept < s->wanted.count; l->kept++) {
        l->order[l->kept] = column_of(s->wanted.cell[l->kept], &s->names);
        if (l->order[l->kept] >= l->width)
            return sl_refuse_option(s->err, s->reader->node, "columns",
                                    "there is no column %d: %s has %d, counted from 0",
                                    l->order[l->kept], s->rows->in->name, l->width);
    }
    if (l->kept > 0)
        return SL_OK;
    const int first = leaves_out_index(s);
    for (int c = first; c < l->width; c++) {
        if (!is_unused(s, c))
            l->order[l->kept++] = c;
    }
    for (int c = first; c < l->width; c++) {
        if (is_unused(s, c))
            l->order[l->kept + l->empty++] = c;
    }
    return SL_OK;
}

static bool holds_pairs(const sl_csv_layout *l, const sl_csv_cells *names)
{
    bool paired = l->kept % 2 == 0;
    for (int k = 0; paired && k < l->kept; k += 2) {
        const sl_csv_text re = cell_at(names, l->order[k]), im = cell_at(names, l->order[k + 1]);
        const int stem = re.bytes - 3;
        paired = stem >= 0 && im.bytes == re.bytes &&
                 !strncasecmp(re.text, im.text, (size_t)stem) &&
                 !strncasecmp(re.text + stem, "_re", 3) && !strncasecmp(im.text + stem, "_im", 3);
    }
    return paired;
}

static sl_status lay_out(search *s)
{
    const char *columns = s->options->columns;
    if (columns)
        split(s, (sl_csv_text){columns, (int)strlen(columns), false}, ',', &s->wanted);
    for (int i = 0; i < s->wanted.count; i++)
        s->wants_names |= number_of(s->wanted.cell[i]) < 0;
    if (find_table(s) != SL_OK)
        return s->err->status;
    if (!s->rows->has_row) {
        if (s->header.text && !s->wants_names)
            split(s, s->header, split_likeliest(s, s->header), &s->names);
        s->cells.count = s->cells.used = 0;
    } else {
        settle_spaces(s);
        if (s->err->status != SL_OK || (s->header.text && match_header(s) != SL_OK))
            return s->err->status;
    }
    if (choose_columns(s) != SL_OK)
        return s->err->status;
    if (s->word_rows > 1 && !s->reader->repeated) /* one is likely to hold units */
        sl_warn(s->reader->node,
                "%s:%" PRId64 ": %" PRId64
                " rows below the header hold no numbers, and are left out",
                s->rows->in->name, s->header_line, s->word_rows);
    s->layout->is_complex = holds_pairs(s->layout, &s->names);
    s->layout->empty_rows *= s->layout->width == 1;
    if (s->header.text && (s->repeats_title || (s->layout->width == 1 && s->follows_title)) &&
        !s->reader->repeated) /* or it is a bad value */
        sl_warn(s->reader->node,
                "%s:%" PRId64 ": '%s' is taken as the header; set 'header' to say so",
                s->rows->in->name, s->header_line, sl_csv_excerpt(s->header).text);
    return SL_OK;
}

sl_status sl_csv_find_layout(const sl_reader *reader, sl_csv_rows *rows, sl_csv_layout *layout,
                             sl_error *err)
{
    static const char marks[] = {[SL_DECIMAL_POINT] = '.', [SL_DECIMAL_COMMA] = ','};
    search s = {reader, &reader->options->csv, rows, layout, .err = err};
    layout->mark = marks[s.options->decimal];
    const sl_status status = lay_out(&s);
    free(s.wanted.cell);
    free(s.cells.cell);
    free(s.names.cell);
    free((char *)s.header.text);
    return status;
}
